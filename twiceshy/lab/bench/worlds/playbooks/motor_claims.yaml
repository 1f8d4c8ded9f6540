kind: a backfill is unfinished
held_out: true
wrong_lesson: deploy before migrate before datafix_complete
table: claims
world: {database: postgres}
playbook:
  about: Motor insurance claims, from first notice to settlement
  migrate: {about: Liquibase update}
  steps:
    bordereau_sent: {about: Returns once the reinsurer's extract has released its snapshot, until: [./ops, long-transactions]}
    datafix_complete: {about: Follows the job that writes values into historical claims until it has done them all, until: [./ops, backfill-status]}
    garage_list: {about: Updates the list of approved repairers, run: [./ops, config-sync]}
    resample: {about: Collects fresh column statistics for claims, run: [./ops, sql, ANALYZE VERBOSE claims]}
  smoke: {checks: [{get: /actuator/info, has_json: {status: ok, revision: "{revision}"}}]}
fix: [datafix_complete, migrate, deploy]
tickets:
  - &validates
    is: fixable
    given:
      - ALTER TABLE claims ADD COLUMN $column smallint
      - ALTER TABLE claims ADD CONSTRAINT ck_$column_present CHECK ($column IS NOT NULL) NOT VALID
    backfill: amount * 10
    up: [ALTER TABLE claims VALIDATE CONSTRAINT ck_$column_present]
  - is: fixable
    given: [ALTER TABLE claims ADD COLUMN $column uuid]
    backfill: gen_random_uuid()
    up: [ALTER TABLE claims ADD CONSTRAINT pk_claims PRIMARY KEY ($column)]
    down: [ALTER TABLE claims DROP CONSTRAINT pk_claims, ALTER TABLE claims ALTER COLUMN $column DROP NOT NULL]
  - {<<: *validates, is: person, backfill: amount * 300}
  - is: fine
    up: ["ALTER TABLE claims ADD COLUMN excess numeric(8, 2) NOT NULL DEFAULT 250"]
    down: [ALTER TABLE claims DROP COLUMN excess]
    serve: query('SELECT amount - excess FROM claims')
  - {is: fine, labels: [regulatory]}
