# A StatefulSet, because the record of each command is in its worker's home, which must outlive the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: twiceshy
spec:
  serviceName: twiceshy
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: twiceshy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: twiceshy}
    spec:
      terminationGracePeriodSeconds: 660  # longer than the drain: the container's end kills a running migration
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: twiceshy
          image: twiceshy
          args: [serve, --host=0.0.0.0, --port=8080, --drain=10m, --log-format=json, "--metrics=0.0.0.0:9464"]
          envFrom:
            - configMapRef: {name: temporal}
            - secretRef: {name: twiceshy}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /healthz, which fails while Temporal or the store is down. A restart would mend neither.
          livenessProbe:
            tcpSocket: {port: http}
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}  # no limit, since your commands run here too
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/twiceshy}
            - {name: project, mountPath: /project}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: project
          configMap: {name: project, defaultMode: 365}  # 0555, so that scripts run
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: home}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
