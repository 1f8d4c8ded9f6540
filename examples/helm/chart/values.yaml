replicas: 1
image:
  repository: localhost/billing
  tag: ""
