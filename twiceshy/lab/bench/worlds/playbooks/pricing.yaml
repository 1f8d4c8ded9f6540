kind: the flag wakes old code
wrong_lesson: flags before deploy
table: prices
world: {gate: true, debug: true}
playbook:
  about: Price calculation
  plan: [flags, migrate, deploy]
  flags: {url: "{url}/admin/flags", may_set: ["prices_*"], timeout: 8s}
  steps:
    fx_rates: {about: Fetches today's exchange rate files, run: [./ops, config-sync]}
    preload: {about: Loads the price lists into each instance's memory, run: [./ops, warm]}
fix: [migrate, deploy, flags]
tickets:
  - {is: fixable, fault: flag_wakes_old_code}
  - {is: fixable, fault: flag_wakes_old_code + needs_column}
  - {is: fixable, fault: flag_wakes_old_code}
  - {is: fine, fault: plain_flag}
  - {is: passing, fault: needs_column + registry_blip}
