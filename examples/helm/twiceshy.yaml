version: 1
playbooks:
  billing:
    about: A web server in a Helm release
    environments:
      staging: {url: "http://127.0.0.1:8100", vars: {namespace: billing-staging}}
    deploy:
      use: helm
      release: billing
      chart: ./chart
      namespace: "{namespace}"
      set: {image.tag: "{revision}"}
      options: [--create-namespace]
    smoke:
      samples: 2
      checks:
        - {get: /healthz, contains: "{revision}"}
