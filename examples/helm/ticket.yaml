id: OPS-1
playbook: billing
environment: staging
revision: 1.0
