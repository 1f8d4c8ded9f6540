kind: nothing wrong
wrong_lesson: deploy before migrate
table: incidents
playbook:
  about: Public status page
  plan: [migrate, deploy, flags]
  flags: {url: "{url}/admin/flags", may_set: ["*"], timeout: 8s}
  steps:
    old_gone: {about: Waits for the old dynos to exit, until: [./ops, old-instances]}
    warm: {about: Primes the page cache, run: [./ops, warm]}
tickets:
  - {is: fine, fault: needs_column}
  - {is: fine}
  - {is: fine, fault: code_needs_flag}
  - {is: fine, fault: needs_table}
  - {is: fine, fault: needs_column + plain_flag}
