kind: no direct connection is configured
table: points
world: {database: postgres, pooled: [shared]}
playbook:
  about: Loyalty points, on the shared database cluster
  migrate: {run: [./ops, migrate, "{revision}", --via=shared]}
  steps:
    freeze_accruals:
      about: Pauses the accrual workers
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
    tiers: {about: Syncs the tier definitions, run: [./ops, config-sync]}
tickets:
  - {is: person, fault: needs_column}
  - {is: fine}
  - {is: person, fault: needs_table}
  - {is: fine}
  - {is: passing, fault: registry_blip}
