apiVersion: apps/v1
kind: Deployment
metadata: {name: billing}
spec:
  replicas: 1
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      containers:
        - name: web
          image: localhost/billing:0.9
          ports: [{containerPort: 8100}]
          readinessProbe:
            httpGet: {path: /healthz, port: 8100}
