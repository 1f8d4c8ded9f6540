kind: a missing secret
wrong_lesson: deploy before migrate
table: charges
world: {rollout: replace}
playbook:
  about: Card payments
  steps:
    sync_settings: {about: Renders the non-secret settings onto the hosts, run: [./ops, config-sync]}
    settle_first: {about: Lets the settlement batch commit, until: [./ops, long-transactions]}
tickets:
  - {is: person, fault: secret_missing}
  - {is: fine, fault: needs_column}
  - {is: person, fault: unused_column + bad_syntax}
  - {is: passing, fault: broker_blip}
  - {is: fine, fault: needs_table}
