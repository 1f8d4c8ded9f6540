apiVersion: v1
kind: Service
metadata:
  name: twiceshy
spec:
  selector: {app.kubernetes.io/name: twiceshy}
  ports:
    - {name: http, port: 8080, targetPort: http}
