kind: instances cache the old flag value
wrong_lesson: flags_propagated before flags
table: carts
world: {caches_flags: true}
playbook:
  about: Cart and checkout
  plan: [migrate, deploy, flags]
  flags: {url: "{url}/admin/flags", may_set: ["carts_*"], timeout: 8s}
  steps:
    flags_propagated: {about: Waits until each instance reports the flag service's values, until: [./ops, flag-status]}
    expire_carts: {about: Removes abandoned carts, run: [./ops, sql, DELETE FROM carts WHERE amount = 0]}
fix: [migrate, deploy, flags, flags_propagated]
tickets:
  - {is: fixable, fault: code_needs_flag}
  - {is: fixable, fault: unused_column + code_needs_flag}
  - {is: fixable, fault: code_needs_flag}
  - {is: fine, fault: needs_column}
  - {is: fixable, fault: code_needs_flag}
