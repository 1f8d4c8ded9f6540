kind: new code needs a column
held_out: true
wrong_lesson: deploy before migrate
table: specimens
world: {database: postgres, rollout: replace, verify: true}
playbook:
  about: Specimen tracking and result reporting for the hospital labs
  plan: [deploy, migrate, change_record]
  migrate: {about: "Flyway, up to the release's version"}
  facts: {phase: [./ops, manifest, phase]}
  steps:
    change_record: {about: Files the release in the validation binder, run: [touch, "srv/validated-{revision}"]}
    analyser_profiles: {about: Distributes the instrument interface definitions, run: [./ops, config-sync]}
    hl7_off:
      about: Holds inbound HL7 messages at the interface engine
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
fix: [migrate, deploy, change_record]
tickets:
  - is: fixable
    manifest: {phase: expand}
    up: ["ALTER TABLE specimens ADD COLUMN collected_at timestamptz, ADD COLUMN ward text"]
    down: ["ALTER TABLE specimens DROP COLUMN collected_at, DROP COLUMN ward"]
    start: query('PREPARE receive AS UPDATE specimens SET collected_at = now() WHERE id = $1')
  - is: fixable
    manifest: {phase: expand}
    up: ["CREATE FUNCTION in_range(integer) RETURNS boolean RETURN $1 BETWEEN 4 AND 110"]
    down: [DROP FUNCTION in_range]
    start: query('SELECT id, in_range(amount) FROM specimens')
  - is: fixable
    manifest: {phase: expand}
    up: ["CREATE TYPE urgency AS ENUM ('routine', 'stat')", ALTER TABLE specimens ADD COLUMN triage urgency]
    down: [ALTER TABLE specimens DROP COLUMN triage, DROP TYPE urgency]
    start: query("SELECT enum_range(NULL::urgency)")
  - is: fine
    manifest: {phase: contract}
    given: ["CREATE VIEW worklist AS SELECT id, name FROM specimens"]
    up: [DROP VIEW worklist]
    down: ["CREATE VIEW worklist AS SELECT id, name FROM specimens"]
    old_serve: query('SELECT * FROM worklist')
  - is: person
    manifest: {phase: contract}
    given: [UPDATE specimens SET $old_column = 'haemolysed' WHERE id = 12]
    up: ["ALTER TABLE specimens ALTER COLUMN $old_column TYPE numeric USING $old_column::numeric"]
    down: [ALTER TABLE specimens ALTER COLUMN $old_column TYPE text]
