version: 1
playbooks:
  billing:
    about: A web server and its database, in Compose
    environments:
      staging: {url: "http://127.0.0.1:8100", vars: {port: 8100}}
    deploy:
      use: compose
      project: "billing-{environment}"
      env: {PORT: "{port}"}
    smoke:
      within: 5s
      samples: 2
      checks:
        - {get: /healthz, contains: "{revision}"}
