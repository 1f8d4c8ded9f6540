version: 1
playbooks:
  billing:
    about: A web server in one container
    environments:
      staging: {url: "http://127.0.0.1:8100", vars: {port: 8100}}
    deploy:
      use: docker                 # or podman
      image: "localhost/billing:{revision}"
      container: "billing-{environment}"
      options: [--network=host, "--env=PORT={port}"]
    smoke:
      within: 5s
      samples: 2
      checks:
        - {get: /healthz, contains: "{revision}"}
