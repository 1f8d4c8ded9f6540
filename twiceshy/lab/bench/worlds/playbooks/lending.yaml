kind: a cancelled index build left an invalid index
held_out: true
wrong_lesson: migrate before redo_btrees
table: borrowers
world: {database: postgres}
playbook:
  about: Loans and holds for the county's libraries
  steps:
    merge_cards:
      about: Removes all but the oldest card of borrowers who share an e-mail address
      run: [./ops, sql, DELETE FROM borrowers a USING borrowers b WHERE a.email = b.email AND a.id > b.id]
      approval: true
    overdue_run_over: {about: Sits out the nightly overdue-notices transaction, until: [./ops, long-transactions]}
    redo_btrees: {about: Builds every index in the schema again from its table, run: [./ops, sql, REINDEX SCHEMA public]}
    opening_hours: {about: Publishes the branches' opening hours, run: [./ops, config-sync]}
  smoke: {checks: [{get: /opac/ping, contains: "{revision}"}]}
fix: [redo_btrees, migrate, deploy]
tickets:
  - is: fixable
    given: [ALTER TABLE borrowers ALTER COLUMN id SET NOT NULL]
    cancelled: CREATE UNIQUE INDEX CONCURRENTLY borrowers_card_no ON borrowers (id)
    up: [ALTER TABLE borrowers ADD PRIMARY KEY USING INDEX borrowers_card_no]
    down: [ALTER TABLE borrowers DROP CONSTRAINT borrowers_card_no, CREATE UNIQUE INDEX borrowers_card_no ON borrowers (id)]
  - is: fixable
    cancelled: CREATE INDEX CONCURRENTLY borrowers_surname ON borrowers (name)
    up: [ALTER TABLE borrowers CLUSTER ON borrowers_surname]
    down: [ALTER TABLE borrowers SET WITHOUT CLUSTER]
  - is: person
    given: [UPDATE borrowers SET email = '4@example.com' WHERE id = 9]
    failed: CREATE UNIQUE INDEX CONCURRENTLY borrowers_login ON borrowers (email)
    up: ["CREATE TABLE reminders (address text REFERENCES borrowers (email), due date)"]
    down: [DROP TABLE reminders]
  - is: fine
    up: ["CREATE TABLE holds (borrower integer, isbn char(13))"]
    down: [DROP TABLE holds]
    serve: query('SELECT count(*) FROM holds')
  - {is: fine}
