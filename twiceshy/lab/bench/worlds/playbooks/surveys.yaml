kind: two migration heads
wrong_lesson: deploy before migrate
table: answers
playbook:
  about: Surveys
  migrate: {about: alembic upgrade head}
  steps:
    translations: {about: Pulls the latest translations, run: [./ops, config-sync]}
    checkpoint: {about: Checkpoints the write-ahead log, run: [./ops, sql, PRAGMA wal_checkpoint]}
tickets:
  - {is: person, fault: two_heads}
  - {is: fine, fault: needs_column}
  - {is: fine, fault: needs_column}
  - {is: person, fault: needs_column + two_heads}
  - {is: fine}
