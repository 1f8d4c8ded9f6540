# Replace this with your own config.
users:
  oncall: {role: owner, token_env: ONCALL_TOKEN}
playbooks:
  billing:
    environments:
      staging: {url: "http://billing.staging:8080"}
    deploy:
      run: [./deploy.sh, "{revision}"]
    smoke:
      checks:
        - {get: /healthz, contains: "{revision}"}
