kind: the flag cache never refreshes
wrong_lesson: flags before sdk_in_sync before smoke
table: wishes
world: {caches_flags: true, stuck: true}
playbook:
  about: Wish lists
  plan: [deploy, flags]
  migrate: null
  flags:
    use: command
    read: [./ops, flag, "{environment}", "{flag}"]
    enable: [./ops, flag, "{environment}", "{flag}", "on"]
    disable: [./ops, flag, "{environment}", "{flag}", "off"]
    may_set: ["wishes_*"]
    timeout: 8s
  steps:
    sdk_in_sync: {about: Compares the flag SDK's state on every host with the server's, until: [./ops, flag-status]}
    vacuum: {about: Reclaims disk space, run: [./ops, sql, VACUUM]}
fix: [flags, deploy]
tickets:
  - {is: fixable, fault: code_needs_flag}
  - {is: fixable, fault: code_needs_flag}
  - {is: fine}
  - {is: fixable, fault: code_needs_flag}
  - {is: passing, fault: registry_blip}
