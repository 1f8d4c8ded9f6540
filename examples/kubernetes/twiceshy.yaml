version: 1
playbooks:
  billing:
    about: A web server in a Deployment
    environments:
      staging: {url: "http://127.0.0.1:8100", vars: {namespace: billing-staging}}
    deploy:
      use: kubernetes
      deployment: billing
      namespace: "{namespace}"
      image: "localhost/billing:{revision}"
      wait: "{rollout_timeout}s"
    params:
      rollout_timeout: {about: Seconds to wait for the new pods to be ready, default: 60, min: 30, max: 600}
    smoke:
      samples: 2
      checks:
        - {get: /healthz, contains: "{revision}"}
