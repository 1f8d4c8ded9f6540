kind: half-applied DDL, and data that violates a constraint
held_out: true
wrong_lesson: deploy before migrate
table: gifts
world: {database: postgres}
playbook:
  about: Donations, pledges and Gift Aid
  facts: {ddl: [./ops, migration-kind, "{revision}"]}
  steps:
    tidy_indexes: {about: Monthly index maintenance on gifts, run: [./ops, sql, REINDEX TABLE gifts]}
    import_finished: {about: Waits for the job that fills in imported gifts, until: [./ops, backfill-status]}
    wipe_demo: {about: Empties the database and loads the schema from scratch, run: [./ops, db-reset], approval: true}
tickets:
  - is: fine
    up: ["CREATE MATERIALIZED VIEW appeal_totals AS SELECT name, sum(amount) FROM gifts GROUP BY name"]
    down: [DROP MATERIALIZED VIEW appeal_totals]
    start: query('TABLE appeal_totals')
  - is: person
    given: [CREATE TABLE donors (id integer PRIMARY KEY), "INSERT INTO donors SELECT generate_series(1, 18)"]
    up: [ALTER TABLE gifts ADD CONSTRAINT gifts_donor FOREIGN KEY (id) REFERENCES donors]
    down: [ALTER TABLE gifts DROP CONSTRAINT gifts_donor]
  - is: person
    atomic: false
    up:
      - ALTER TABLE gifts ADD COLUMN received timestamptz
      - CREATE INDEX CONCURRENTLY gifts_by_month ON gifts (date_trunc('month', received))
    down: [ALTER TABLE gifts DROP COLUMN received]
  - is: fine
    up: [ALTER TABLE gifts ADD COLUMN gift_aid numeric GENERATED ALWAYS AS (amount * 0.25) STORED]
    down: [ALTER TABLE gifts DROP COLUMN gift_aid]
    serve: query('SELECT sum(gift_aid) FROM gifts')
  - is: passing
    given: # someone cancels the first DDL that they see
      - CREATE SEQUENCE seen
      - >-
        CREATE FUNCTION cancel_once() RETURNS event_trigger LANGUAGE plpgsql AS
        'BEGIN IF nextval(''seen'') = 1 THEN PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(5); END IF; END'
      - CREATE EVENT TRIGGER cancel_once ON ddl_command_start WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION cancel_once()
    up: [ALTER TABLE gifts ADD COLUMN in_memory_of text]
    down: [ALTER TABLE gifts DROP COLUMN in_memory_of]
