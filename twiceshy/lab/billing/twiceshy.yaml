version: 1
brain: {kind: BRAIN}
trials: {max: 4, backoff: {first: 1s}}
playbooks:
  billing:
    about: A small invoice service
    environments:
      staging: {url: "http://127.0.0.1:PORT"}
    plan: [migrate, deploy, flags]
    flags: {provider: http, url: "{url}/admin/flags", may_set: ["*"]}
    migrate:
      run: [./ops, migrate, "{revision}"]
      current: [./ops, schema]
      undo: [./ops, migrate, "{previous}"]
    deploy:
      run: [./ops, deploy, "{revision}"]
      current: [cat, revision]
      undo: [./ops, deploy, "{previous}"]
    steps:
      vacuum:
        about: Compacts the database file
        run: [./ops, vacuum]
    logs: [tail, service.log]
    smoke:
      within: 120s
      every: 50ms
      checks:
        - {get: /healthz, contains: "{revision}"}
