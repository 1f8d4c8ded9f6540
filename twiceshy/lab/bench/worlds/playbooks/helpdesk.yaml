kind: old code cannot start on the new schema
wrong_lesson: deploy before migrate
table: cases
world: {rollout: replace}
playbook:
  about: Help desk. Migrations only go forward
  migrate: {undo: null}
  steps:
    macros: {about: Imports the canned replies, run: [./ops, config-sync]}
    kick: {about: Stops and starts the server, run: [./ops, restart]}
tickets:
  - {is: fine, fault: needs_column}
  - {is: person, fault: old_code_cannot_start + crashes}
  - {is: passing, fault: broker_blip}
  - {is: fine, fault: needs_table}
  - {is: person, fault: secret_missing}
