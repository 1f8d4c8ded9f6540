kind: a flag is archived or missing
wrong_lesson: deploy before migrate
table: signups
playbook:
  about: Onboarding wizard
  plan: [migrate, deploy, flags]
  flags:
    use: command
    read: [./ops, flag, "{environment}", "{flag}"]
    enable: [./ops, flag, "{environment}", "{flag}", "on"]
    disable: [./ops, flag, "{environment}", "{flag}", "off"]
    may_set: ["signups_*"]
    timeout: 8s
  steps:
    flags_seen: {about: Checks that the instances have picked up the flags, until: [./ops, flag-status]}
tickets:
  - {is: person, fault: flag_archived}
  - {is: fine, fault: code_needs_flag}
  - {is: person, fault: needs_column + flag_missing}
  - {is: fine, fault: needs_column + plain_flag}
  - {is: fine}
