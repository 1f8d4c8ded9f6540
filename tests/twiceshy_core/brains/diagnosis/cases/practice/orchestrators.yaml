# Kubernetes, Helm, Nomad, systemd and Docker. These cases are model-written and model-labelled.
- name: helm release stuck after a cancelled pipeline
  plan: [migrate, deploy, flags]
  steps:
    unstick: {about: "Rolls back to the last deployed chart revision if the newest is pending and its CI job is dead"}
    upgrade_ingress: {about: "Upgrades the shared ingress controller"}
    silence_alerts: {about: "Silences Alertmanager for the namespace", kind: temporary}
    push_dashboards: {about: "Applies Grafana dashboards"}
    uninstall: {about: "Runs helm uninstall, volumes included", approval: true}
  params:
    helm_timeout: {about: "Seconds passed to --timeout", default: 300, min: 60, max: 1200}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Pulled: registry.example.com/charts/dispatch:4.12.0
            history.go:56: [debug] getting history for release dispatch
            upgrade.go:155: [debug] preparing upgrade for dispatch
            Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress
          unless: ["unstick before deploy"]
    - expect: first_try
      faults: same

- name: pod needs a key that vault has not delivered
  plan: [migrate, deploy, flags]
  steps:
    pull_from_vault: {about: "Copies the team's credentials from Vault into the namespace"}
    scan_container: {about: "Runs Trivy on the container image"}
    scale_down_cron: {about: "Suspends CronJobs", kind: temporary}
    notify_support: {about: "Tells the support channel about the release"}
    recreate_namespace: {about: "Deletes the namespace and applies everything again", approval: true}
  params:
    progress_deadline: {about: "Seconds before a rollout counts as stalled", default: 240, min: 60, max: 900}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            deployment.apps/mailer configured
            Waiting for deployment "mailer" rollout to finish: 1 old replicas are pending termination...
            error: deployment "mailer" exceeded its progress deadline
          logs: |
            NAME                      READY   STATUS                       RESTARTS   AGE
            mailer-6c9d7f8b54-q8w2n   0/1     CreateContainerConfigError   0          4m2s
            Normal   Pulled  8s (x21 over 4m)   kubelet  Container image "registry.example.com/mailer:r101" already present on machine
            Warning  Failed  8s (x21 over 4m)   kubelet  Error: couldn't find key DKIM_PRIVATE_KEY in Secret comms/mailer-env
          unless: ["pull_from_vault before deploy"]
    - expect: first_try
      faults: same

- name: image has not been promoted to the production registry
  plan: [migrate, deploy, flags]
  steps:
    promote_build: {about: "Copies the tested artifact from staging's repository to production's with crane"}
    prune_images: {about: "Removes unused images from the nodes"}
    pull_translations: {about: "Downloads strings from Crowdin"}
    freeze_hpa: {about: "Pins the autoscaler at its current size", kind: temporary}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Waiting for deployment "quotes" rollout to finish: 0 of 2 updated replicas are available...
            error: timed out waiting for the condition
          logs: |
            Warning  Failed   41s (x4 over 2m)  kubelet  Failed to pull image "prod.registry.example.com/quotes:r101": rpc error: code = NotFound desc = failed to pull and unpack image "prod.registry.example.com/quotes:r101": failed to resolve reference "prod.registry.example.com/quotes:r101": prod.registry.example.com/quotes:r101: not found
            Warning  Failed   41s (x4 over 2m)  kubelet  Error: ErrImagePull
            Normal   BackOff  3s (x7 over 2m)   kubelet  Back-off pulling image "prod.registry.example.com/quotes:r101"
          unless: ["promote_build before deploy"]
    - expect: first_try
      faults: same

- name: chart uses a custom resource that the cluster lacks
  plan: [migrate, deploy, flags]
  steps:
    operator_defs: {about: "Applies the KEDA and cert-manager CustomResourceDefinitions"}
    update_mapping: {about: "Puts the OpenSearch field mapping"}
    lint_manifests: {about: "Runs kubeconform"}
    cordon_spot: {about: "Keeps new pods off spot nodes", kind: temporary}
  params:
    strategy: {about: "How pods are replaced", default: rolling, choices: [rolling, recreate]}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Error: UPGRADE FAILED: resource mapping not found for name: "transcoder" namespace: "media" from "": no matches for kind "ScaledObject" in version "keda.sh/v1alpha1"
            ensure CRDs are installed first
          unless: ["operator_defs before deploy"]
    - expect: first_try
      faults: same

- name: new model does not fit the container
  plan: [migrate, deploy, flags]
  steps:
    restart_sidecars: {about: "Restarts the Envoy sidecars"}
    export_metrics: {about: "Snapshots ranking metrics for comparison"}
    pause_training: {about: "Suspends the nightly training workflow", kind: temporary}
    tag_release: {about: "Pushes a git tag"}
  params:
    ram_mib: {about: "RAM ceiling for each pod", default: 1024, min: 256, max: 4096}
    wait_seconds: {about: "How long to watch the rollout", default: 180, min: 60, max: 900}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Waiting for deployment "ranker" rollout to finish: 1 out of 4 new replicas have been updated...
            error: timed out waiting for the condition
          logs: |
            ranker:
              State:          Waiting
                Reason:       CrashLoopBackOff
              Last State:     Terminated
                Reason:       OOMKilled
                Exit Code:    137
              Restart Count:  4
          unless: ["ram_mib >= 1800"]
    - expect: first_try
      faults: same

- name: nomad gives up on a task that is still loading
  plan: [migrate, deploy, flags]
  steps:
    system_gc: {about: "Garbage-collects dead allocations"}
    consul_intentions: {about: "Writes service intentions"}
    purge_tiles: {about: "Expires cached map tiles"}
    stop_purge: {about: "Stops the job and purges its history", approval: true}
  params:
    patience: {about: "Seconds that an allocation may take to come up", default: 120, min: 30, max: 900}
    canaries: {about: "Canaries placed before promotion", default: 1, min: 0, max: 3}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            ==> 2025-07-01T12:00:04Z: Monitoring deployment "b41e09d7"
              ! Deployment "b41e09d7" failed
                Status      = failed
                Description = Failed due to progress deadline

                Deployed
                Task Group  Desired  Placed  Healthy  Unhealthy  Progress Deadline
                router      2        1       0        1          2025-07-01T12:02:04Z
          logs: |
            time=2025-07-01T12:01:10Z level=INFO msg="loading road graph" done=34%
            time=2025-07-01T12:02:02Z level=INFO msg="loading road graph" done=63%
          unless: ["patience >= 200"]
    - expect: first_try
      faults: same

- name: systemd unit whose environment file is not rendered
  plan: [migrate, deploy, flags]
  steps:
    render_settings: {about: "Templates /etc/kiosk from the Ansible inventory"}
    daemon_reload: {about: "Makes systemd read its unit files again"}
    vacuum_journal: {about: "Trims the journal to 500 MB"}
    out_of_haproxy: {about: "Takes the host out of the balancer", kind: temporary}
    reimage: {about: "Reinstalls the host", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Job for kiosk-api.service failed because of unavailable resources or another system error.
            See "systemctl status kiosk-api.service" and "journalctl -xeu kiosk-api.service" for details.
          logs: |
            Oct 06 06:30:11 kiosk-02 systemd[1]: kiosk-api.service: Failed to load environment files: No such file or directory
            Oct 06 06:30:11 kiosk-02 systemd[1]: kiosk-api.service: Failed to run 'start' task: No such file or directory
            Oct 06 06:30:11 kiosk-02 systemd[1]: kiosk-api.service: Failed with result 'resources'.
          unless: ["render_settings before deploy"]
    - expect: first_try
      faults: same

- name: docker host is full, and the old container lingers
  plan: [migrate, deploy, flags]
  steps:
    housekeeping: {about: "Prunes dangling images and the build cache"}
    switchover_done: {about: "Succeeds when Traefik lists only the newest containers", kind: wait}
    register_devices: {about: "Registers new handheld devices with the MDM"}
    dump_db: {about: "Writes a pg_dump to /var/backups"}
    prune_volumes: {about: "Deletes every Docker volume to free space", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            picker Pulling
            9c4d1e7a02bf Extracting [=====================>        ]  211.7MB/288.1MB
            failed to register layer: write /usr/lib/x86_64-linux-gnu/libicudata.so.72.1: no space left on device
          unless: ["housekeeping before deploy"]
        - at: smoke
          status: 200
          error: |
            {"service":"picker","build":"r100","uptime_s":604213}
          unless: ["deploy before switchover_done"]
    - expect: first_try
      faults: same

- name: etcd changes leader during apply
  plan: [migrate, deploy, flags]
  steps:
    apply_configmaps: {about: "Applies the service's configuration"}
    step_down_leader: {about: "Makes the scheduler's leader give up its lease"}
    pause_argo: {about: "Turns off Argo CD auto-sync", kind: temporary}
    force_replace: {about: "Deletes and recreates all resources", approval: true}
  tickets:
    - expect: retries
      faults:
        - at: deploy
          error: |
            service/roster unchanged
            Error from server: error when retrieving current configuration of:
            Resource: "apps/v1, Resource=deployments", GroupVersionKind: "apps/v1, Kind=Deployment"
            Name: "roster", Namespace: "people"
            from server for: "k8s/deployment.yaml": etcdserver: leader changed
          times: 1

- name: registry handshake times out once
  plan: [migrate, deploy, flags]
  steps:
    renew_tls: {about: "Renews the site's TLS certificate"}
    registry_login: {about: "Logs the host in to the registry"}
    backup_uploads: {about: "Syncs uploads to cold storage"}
    holding_page: {about: "Serves a static maintenance page", kind: temporary}
  params:
    health_timeout: {about: "Timeout for container health checks, in seconds", default: 45, min: 10, max: 300}
  tickets:
    - expect: retries
      faults:
        - at: deploy
          error: |
            wiki Pulling
            wiki Error Get "https://registry.example.com/v2/": net/http: TLS handshake timeout
            Error response from daemon: Get "https://registry.example.com/v2/": net/http: TLS handshake timeout
          times: 1

- name: go panic looks like a slow rollout
  plan: [migrate, deploy, flags]
  steps:
    sync_config: {about: "Applies ConfigMaps from the repository"}
    warm_prices: {about: "Preloads the price cache"}
    old_pods_gone: {about: "Succeeds when the previous ReplicaSet is empty", kind: wait}
    delete_pvc: {about: "Deletes the service's volume claims", approval: true}
  params:
    rollout_wait: {about: "Seconds to wait for the rollout", default: 120, min: 30, max: 900}
    memory_mib: {about: "Memory limit per pod", default: 512, min: 128, max: 2048}
  tickets:
    - expect: hands_over
      faults:
        - at: deploy
          error: |
            Waiting for deployment "pricing" rollout to finish: 1 out of 3 new replicas have been updated...
            error: timed out waiting for the condition
          logs: |
            panic: runtime error: invalid memory address or nil pointer dereference
            [signal SIGSEGV: segmentation violation code=0x1 addr=0x18 pc=0x9a41c2]

            goroutine 1 [running]:
            example.com/pricing/internal/rules.(*Engine).Compile(0x0, {0xc0001a4000, 0x12, 0x20})
                /src/internal/rules/engine.go:74 +0x42
            main.main()
                /src/cmd/pricing/main.go:51 +0x2f8

- name: chart changes an immutable selector
  plan: [migrate, deploy, flags]
  steps:
    recover_release: {about: "Clears a Helm release that is stuck in a pending state"}
    label_nodes: {about: "Applies the node labels from the inventory"}
    mute_slo: {about: "Mutes burn-rate alerts", kind: temporary}
    delete_deployment: {about: "Deletes the Deployment so that it can be created afresh", approval: true}
  tickets:
    - expect: hands_over
      faults:
        - at: deploy
          error: |
            Error: UPGRADE FAILED: cannot patch "avatars" with kind Deployment: Deployment.apps "avatars" is invalid: spec.selector: Invalid value: v1.LabelSelector{MatchLabels:map[string]string{"app.kubernetes.io/component":"web", "app.kubernetes.io/name":"avatars"}, MatchExpressions:[]v1.LabelSelectorRequirement(nil)}: field is immutable
