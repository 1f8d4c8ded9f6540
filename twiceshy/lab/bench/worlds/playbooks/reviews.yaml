kind: a backfill is unfinished
wrong_lesson: backfilled before migrate
table: reviews
playbook:
  about: Product reviews
  steps:
    backfilled: {about: Waits for the job that populates new columns, until: [./ops, backfill-status]}
    wordlist: {about: Downloads the moderation word list, run: [./ops, config-sync]}
    prime: {about: Requests the most viewed products once, run: [./ops, warm]}
fix: [migrate, backfilled, deploy]
tickets:
  - {is: fixable, fault: backfill_before_code}
  - {is: fixable, fault: backfill_before_code}
  - {is: fixable, fault: backfill_before_code}
  - {is: person, fault: backfill_fails_on_code}
  - {is: fine}
