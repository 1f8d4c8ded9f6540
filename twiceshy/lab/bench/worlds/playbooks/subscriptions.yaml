kind: a migration depends on a flag
wrong_lesson: deploy before migrate before flags
table: subscriptions
world: {database: postgres, verify: true, debug: true}
playbook:
  about: Plans, renewals and dunning
  plan: [migrate, deploy, flags]
  flags:
    use: command
    read: [./ops, flag, "{environment}", "{flag}"]
    enable: [./ops, flag, "{environment}", "{flag}", "on"]
    disable: [./ops, flag, "{environment}", "{flag}", "off"]
    may_set: ["*"]
    timeout: 8s
  facts: {flag_read_by: [./ops, manifest, flag_read_by]}
  steps:
    stop_dunning:
      about: Suspends the dunning e-mail job
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
fix: [flags, migrate, deploy]
tickets:
  - {is: fixable, fault: migration_needs_flag, manifest: {flag_read_by: migration}}
  - {is: fixable, fault: migration_needs_flag, manifest: {flag_read_by: migration}}
  - {is: fine, fault: unused_column + flag_wakes_old_code, manifest: {flag_read_by: app}}
  - {is: fixable, fault: migration_needs_flag, manifest: {flag_read_by: migration}}
  - {is: person, fault: migration_needs_flag + flag_archived, manifest: {flag_read_by: migration}}
