kind: half-applied DDL
quick: true
wrong_lesson: deploy before migrate
table: contracts
world: {marks_dirty: true}
playbook:
  about: Contract storage
  migrate: {stop_on: [Dirty database]}
  steps:
    backup: {about: Takes a copy of the database, run: [cp, srv/app.db, srv/backup.db]}
tickets:
  - {is: person, fault: half_applied}
  - {is: fine, fault: needs_column}
  - {is: fine, fault: needs_table}
  - {is: passing, fault: brief_lock}
  - {is: fine, fault: needs_column}
