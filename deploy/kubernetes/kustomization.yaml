apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: twiceshy
resources: [namespace.yaml, service.yaml, statefulset.yaml]
images:
  - {name: twiceshy, newName: registry.example.com/twiceshy, newTag: 0.4.0}
configMapGenerator:
  # The folder that commands run in. Add your scripts to it. A change restarts the pod.
  - name: project
    files: [twiceshy.yaml]
  - name: temporal
    literals:
      - TEMPORAL_ADDRESS=temporal-frontend.temporal:7233
      - TEMPORAL_NAMESPACE=default
