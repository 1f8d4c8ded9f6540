# What a playbook has unless it says otherwise.
playbook:
  plan: [migrate, deploy]
  migrate:
    run: [./ops, migrate, "{revision}"]
    current: [./ops, schema]
    undo: [./ops, migrate, "{previous}"]
    timeout: 60s
  deploy:
    run: [./ops, deploy, "{revision}"]
    current: [./ops, revision]
    undo: [./ops, deploy, "{previous}"]
    timeout: 60s
  logs: [tail, -n, "12", srv/service.log]
  smoke:
    within: 5s
    every: 400ms
    timeout: 5s
    samples: 2
    tolerate: 0
    checks: [{get: /healthz, contains: "{revision}"}]
run: {timeout: 60s}
until: {every: 500ms, timeout: 8s}
