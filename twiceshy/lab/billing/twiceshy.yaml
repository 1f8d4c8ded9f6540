version: 1
brain: {kind: BRAIN}
trials: {max: 4, backoff: {first: 1s}}
playbooks:
  billing:
    about: A small invoice service
    environments:
      staging:
        url: "http://127.0.0.1:REAL_PORT"
        vars: {place: real}
        rehearsal:
          create: [./ops, copy, create-from, real]
          destroy: [rm, -rf, copy]
          url: "http://127.0.0.1:COPY_PORT"
          vars: {place: copy}
    plan: [migrate, deploy, flags]
    flags: {provider: http, url: "{url}/admin/flags", may_set: ["*"]}
    migrate:
      run: [./ops, "{place}", migrate, "{revision}"]
      current: [./ops, "{place}", schema]
      undo: [./ops, "{place}", migrate, "{previous}"]
    deploy:
      run: [./ops, "{place}", deploy, "{revision}"]
      current: [cat, "{place}/revision"]
      undo: [./ops, "{place}", deploy, "{previous}"]
    steps:
      vacuum:
        about: Compacts the database file
        run: [./ops, "{place}", vacuum]
    logs: [tail, "{place}/service.log"]
    smoke:
      within: 120s
      every: 20ms
      samples: 3
      checks:
        - {get: /healthz, contains: "{revision}"}
