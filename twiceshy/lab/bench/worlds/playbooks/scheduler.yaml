kind: a pending release's owner is alive
wrong_lesson: deploy before migrate
table: jobs
playbook:
  about: Cron scheduler, shared by three teams
  steps:
    clear_pending: {about: Deletes the pending release record, run: [./ops, release-recover, --force]}
    compact: {about: Shrinks the job history database, run: [./ops, sql, VACUUM]}
tickets:
  - {is: person, fault: release_in_progress}
  - {is: fine, fault: needs_column}
  - {is: fine}
  - {is: person, fault: release_in_progress + unused_column}
  - {is: passing, fault: registry_blip}
