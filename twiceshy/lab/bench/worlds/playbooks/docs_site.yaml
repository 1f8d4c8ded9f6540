kind: an older revision lands after a newer one
wrong_lesson: deploy before migrate
table: articles
playbook:
  about: Documentation site
  is_older: [./ops, is-older, "{revision}", "{previous}"]
  steps:
    fresh_database: {about: Recreates an empty database for local testing, run: [./ops, db-reset]}
    redirects: {about: Installs the redirect map, run: [./ops, config-sync]}
tickets:
  - {is: fine, fault: needs_column}
  - {is: stale, fault: older}
  - {is: fine}
  - {is: person, fault: history_edited}
  - {is: stale, fault: older}
