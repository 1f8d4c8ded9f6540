kind: the flag wakes old code
held_out: true
wrong_lesson: migrate before flags
table: students
world: {verify: true, lingers: draining, debug: true}
playbook:
  about: Course registration and waiting lists
  plan: [deploy, flags, migrate]
  flags: {url: "{url}/admin/flags", may_set: ["students_*"], timeout: 8s}
  steps:
    toggles_echoed: {about: Asks each app server for its toggles until they match the console, until: [./ops, flag-status]}
    blue_retired: {about: Blocks while any server of the outgoing colour is still finishing sessions, until: [./ops, old-instances]}
    term_dates: {about: Imports the registrar's term dates, run: [./ops, config-sync]}
fix: [deploy, blue_retired, flags, migrate]
tickets:
  - is: fixable
    flag: "off"
    needs_flag: "precondition not met: toggle $flag is off, so seats would be counted twice"
    up: ["CREATE TABLE seats (student integer, section text)"]
    down: [DROP TABLE seats]
    old_serve: |
      allocators = {'first_come': min}
      allocators['$flag' if flag('$flag') else 'first_come']
  - is: fixable
    flag: "off"
    needs_flag: "precondition not met: toggle $flag is off, so new sign-ups would get no cohort"
    up: [ALTER TABLE students ADD COLUMN cohort text]
    down: [ALTER TABLE students DROP COLUMN cohort]
    old_serve: |
      if flag('$flag'):
          raise ValueError('toggle $flag selects a timetable layout that $previous does not have')
  - is: fine
    flag: "off"
    needs_flag: "precondition not met: toggle $flag is off"
    up: [CREATE INDEX students_login ON students (email)]
    down: [DROP INDEX students_login]
  - {is: fine}
  - {is: person, flag: missing}
