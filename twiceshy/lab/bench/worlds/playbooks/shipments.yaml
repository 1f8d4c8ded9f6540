kind: old code still uses a dropped column
wrong_lesson: migrate before deploy
table: shipments
world: {database: postgres, gate: true}
playbook:
  about: Carrier labels and tracking
  steps:
    reindex: {about: REINDEX of the shipments table, run: [./ops, sql, REINDEX TABLE shipments]}
    carrier_tables: {about: Pulls the carriers' zone tables from the config repo, run: [./ops, config-sync]}
fix: [deploy, migrate]
tickets:
  - {is: fixable, fault: drops_column}
  - {is: fixable, fault: drops_column}
  - {is: person, fault: renames_column}
  - {is: fixable, fault: drops_column}
  - {is: fine, fault: unused_column}
