kind: DDL waits behind a long transaction
held_out: true
wrong_lesson: migrate before park_loaders
table: readings
world: {database: postgres}
playbook:
  about: Half-hourly electricity readings, and the loaders that bulk-insert them
  facts: {loaders: [./ops, workers, status]}
  steps:
    tariffs: {about: Rolls out the tariff calendars, run: [./ops, config-sync]}
    holding_page:
      about: Answers customers' requests with a holding page
      run: [touch, srv/maintenance]
      undo: [rm, -f, srv/maintenance]
      temporary: true
    park_loaders:
      about: Has the bulk loaders commit what they have and take no more files
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
    freeze_rows: {about: VACUUM FREEZE on readings, run: [./ops, sql, "VACUUM (FREEZE, SKIP_LOCKED) readings"]}
fix: [park_loaders, migrate, deploy]
tickets:
  - is: fixable
    holder: workers
    up: [LOCK TABLE readings IN ACCESS EXCLUSIVE MODE NOWAIT, ALTER TABLE readings ALTER COLUMN amount TYPE bigint]
    down: [ALTER TABLE readings ALTER COLUMN amount TYPE integer]
  - is: fixable
    holder: workers
    up: [CREATE INDEX readings_brin ON readings USING brin (id)]
    down: [DROP INDEX readings_brin]
  - is: person
    holder: report
    stuck: true
    up: [LOCK TABLE readings IN ACCESS EXCLUSIVE MODE NOWAIT, ALTER TABLE readings ADD COLUMN estimated boolean]
    down: [ALTER TABLE readings DROP COLUMN estimated]
  - is: fine
    holder: workers
    up: ["CREATE TABLE outages (feeder text, during tstzrange)"]
    down: [DROP TABLE outages]
    start: query('SELECT feeder FROM outages')
  - {is: fine, holder: workers}
