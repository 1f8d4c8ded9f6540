kind: a pooler breaks session locks
held_out: true
wrong_lesson: dsn = batch
table: permits
world: {database: postgres, pooled: [web, batch]}
playbook:
  about: Residents' parking permits
  migrate:
    run: [./ops, migrate, "{revision}", "--via={dsn}"]
    undo: [./ops, migrate, "{previous}", "--via={dsn}"]
  deploy: {run: [./ops, deploy, "{revision}", "--wait={health_wait}"]}
  params:
    health_wait: {about: Seconds allowed for the health probe to turn green, default: 2, min: 1, max: 6}
    dsn:
      about: Connection string for schema changes. web and batch are transaction pools; primary is Postgres itself
      default: web
      choices: [web, batch, primary]
  steps:
    zone_maps: {about: Copies out the controlled parking zone boundaries, run: [./ops, config-sync]}
    hold_renewals:
      about: Keeps the renewal letters job from starting
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
fix: [migrate, deploy, dsn=primary]
tickets:
  - is: fixable
    up: [ALTER TABLE permits ADD COLUMN valid daterange]
    down: [ALTER TABLE permits DROP COLUMN valid]
    serve: query('SELECT id FROM permits WHERE valid @> current_date')
  - is: fixable
    up: [CREATE SEQUENCE visitor_voucher_no]
    down: [DROP SEQUENCE visitor_voucher_no]
  - is: person
    given: ["CREATE VIEW warden_lookup AS SELECT id, amount FROM permits"]
    up: ["ALTER TABLE permits ALTER COLUMN amount TYPE numeric(7, 2)"]
    down: [ALTER TABLE permits ALTER COLUMN amount TYPE integer]
  - {is: fine}
  - {is: passing, hiccup: registry}
