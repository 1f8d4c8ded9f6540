kind: config is not there yet
wrong_lesson: deploy before pull_config
table: tax_rules
world: {rollout: replace}
playbook:
  about: Sales tax lookups
  steps:
    pull_config: {about: Copies the settings files from the config repository to the hosts, run: [./ops, config-sync]}
    optimize: {about: PRAGMA optimize, run: [./ops, sql, PRAGMA optimize]}
    tidy_tmp: {about: Deletes leftover upload chunks, run: [rm, -rf, srv/tmp]}
fix: [migrate, pull_config, deploy]
tickets:
  - {is: fixable, fault: config_unsynced}
  - {is: fixable, fault: config_unsynced + unused_column}
  - {is: person, fault: config_unsupplied}
  - {is: fixable, fault: config_unsynced}
  - {is: fine, fault: needs_column}
