kind: instances cache the old flag value
held_out: true
wrong_lesson: deploy before gates_caught_up before flags
table: visits
world: {caches_flags: true, rollout: replace}
playbook:
  about: Timed-entry tickets and turnstiles for the museum
  plan: [deploy, flags]
  migrate: null
  flags:
    use: command
    read: [./ops, flag, "{environment}", "{flag}"]
    enable: [./ops, flag, "{environment}", "{flag}", "on"]
    disable: [./ops, flag, "{environment}", "{flag}", "off"]
    may_set: ["visits_*"]
    timeout: 8s
  steps:
    slot_cache: {about: Precomputes this week's free entry slots, run: [./ops, warm]}
    exhibitions: {about: Brings over the exhibition listings and prices, run: [./ops, config-sync]}
    gates_caught_up: {about: Waits for every gate server's next poll of the feature switches, until: [./ops, flag-status]}
  smoke: {checks: [{get: /slots/today, contains: "{revision}"}]}
fix: [deploy, flags, gates_caught_up]
tickets:
  - is: fixable
    flag: "off"
    serve: |
      if not flag('$flag'):
          raise Reply(403, '{"code": "not_launched", "switch": "$flag", "evaluated": false}')
  - is: fixable
    flag: "off"
    serve: |
      if not flag('$flag'):
          raise Reply(501, 'This page is behind $flag, which is switched off on this server')
  - is: person
    start: |
      import os
      if not os.getenv('WALLET_PASS_CERT'):
          raise PermissionError('cannot sign wallet passes: WALLET_PASS_CERT is unset in the vault for staging')
  - {is: fine, flag: "off"}
  - is: passing
    start: |
      import os, socket
      if not os.path.exists('turnstiles.greeted'):
          open('turnstiles.greeted', 'w').close()
          hub, _ = socket.socketpair()
          hub.settimeout(0.05)
          hub.recv(1)
