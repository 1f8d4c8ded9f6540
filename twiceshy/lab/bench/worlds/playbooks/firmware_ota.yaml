kind: an interrupted release is still marked pending
held_out: true
wrong_lesson: deploy before close_out
table: devices
world: {rollout: replace}
playbook:
  about: Over-the-air update server for our thermostats
  plan: [db_copy, migrate, deploy]
  is_older: [./ops, is-older, "{revision}", "{previous}"]
  facts: {last_operator: [./ops, release-owner]}
  steps:
    db_copy: {about: Sets the device registry aside under the ticket's number, run: [cp, srv/app.db, "srv/{ticket}.db"]}
    respawn: {about: Deletes the pods so that they come back on the current chart, run: [./ops, restart]}
    close_out: {about: Settles the chart history when a helm run was abandoned midway, run: [./ops, release-recover]}
    cohorts: {about: Uploads the staged-rollout cohort lists, run: [./ops, config-sync]}
  smoke: {checks: [{get: /v1/version, has_json: {revision: "{revision}"}}]}
fix: [db_copy, close_out, migrate, deploy]
tickets:
  - {is: fixable, pending: dead}
  - is: fixable
    pending: dead
    up: [ALTER TABLE devices ADD COLUMN boot_slot text DEFAULT 'a']
    down: [ALTER TABLE devices DROP COLUMN boot_slot]
    start: query('SELECT DISTINCT boot_slot FROM devices')
  - {is: person, pending: alive}
  - {is: stale, older: true}
  - {is: fine, labels: [security]}
