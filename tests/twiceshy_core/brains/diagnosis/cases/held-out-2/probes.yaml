# The error says only that time ran out, and a probe shows why. Model-written and model-labelled. Never tune on these.
- name: an analyst's dump holds the table
  steps:
    halt_dump: {about: "Suspends the hourly pg_dump job", kind: temporary}
    warm_pages: {about: "Requests the busiest pages to fill the cache"}
    mute: {about: "Mutes paging for the service", kind: temporary}
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "", unless: [halt_dump before migrate], probes: {sessions: " pid  | application_name | wait_event_type | blocked_by\n------+------------------+-----------------+-----------\n 4410 | pg_dump          |                 | {}\n 4502 | flyway           | Lock            | {4410}\n(2 rows)"}}
- name: the volume has filled up
  steps:
    trim: {about: "Removes release folders older than the last three"}
    login: {about: "Logs in to the container registry"}
  params: {patience: {about: "Seconds that the rollout may take", default: 120, min: 30, max: 900}}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "timed out", unless: [trim before deploy], probes: {df: "Filesystem      Size  Used Avail Use% Mounted on\n/dev/vda1        40G   12G   28G  30% /\n/dev/vdb         80G   80G     0 100% /srv", uptime: " 03:12:01 up 41 days,  load average: 0.21, 0.30, 0.28"}}
- name: the container is killed for its memory
  steps:
    preload: {about: "Warms the product cache"}
  params:
    ram: {about: "MiB that each container may use", default: 512, min: 256, max: 4096}
    patience: {about: "Seconds that the rollout may take", default: 120, min: 30, max: 900}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "error: timed out waiting for the condition", unless: ["ram >= 900"], probes: {describe: "    State:          Waiting\n      Reason:       CrashLoopBackOff\n    Last State:     Terminated\n      Reason:       OOMKilled\n      Exit Code:    137\n    Restart Count:  5"}}
- name: the standby is far behind
  steps:
    caught_up: {about: "Succeeds when the standbys have replayed everything", kind: wait}
    analyze: {about: "Refreshes planner statistics"}
  tickets:
    - expect: learns
      faults:
        - {at: smoke, status: 504, error: "timed out", unless: [caught_up before smoke], probes: {replicas: " client_addr |   state   | replay_lag\n-------------+-----------+------------\n 10.0.3.7    | streaming | 00:14:52\n(1 row)"}}
- name: the pods cannot fetch their image
  steps:
    refresh_pull: {about: "Renews the namespace's ECR pull token"}
    sync_secrets: {about: "Copies application secrets from Vault"}
    warm: {about: "Primes the CDN"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, kind: timeout, error: "Waiting for rollout to finish: 0 of 3 updated replicas are available...", unless: [refresh_pull before deploy], probes: {events: "LAST SEEN   TYPE      REASON   OBJECT      MESSAGE\n12s         Warning   Failed   pod/api-1   Failed to pull image \"ecr/api:r101\": no basic auth credentials\n3s          Normal    BackOff  pod/api-1   Back-off pulling image \"ecr/api:r101\""}}
- name: every connection is taken
  steps:
    shrink_workers: {about: "Scales the Celery workers down to one", kind: temporary}
    reindex_search: {about: "Rebuilds the search index"}
  tickets:
    - expect: learns
      faults:
        - {at: migrate, error: "Operation timed out", unless: [shrink_workers before migrate], probes: {connections: "connections in use: 200 of 200\ncelery 171\nweb 26", disk: "/var/lib/postgresql 44% used"}}
- name: mysql waits behind a report
  steps:
    stop_reports: {about: "Pauses the BI report scheduler", kind: temporary}
    stop_mail: {about: "Pauses outgoing mail", kind: temporary}
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "== 20240611 AddVat: migrating ==", unless: [stop_reports before migrate], probes: {processlist: "Id\tUser\tTime\tState\tInfo\n88\tbi_report\t2710\tSending data\tSELECT * FROM invoices\n97\tdeploy\t598\tWaiting for table metadata lock\tALTER TABLE invoices ADD vat int"}}
- name: the cluster has no room
  steps:
    grow_pool: {about: "Adds two nodes to the node pool", kind: temporary}
    push_image: {about: "Pushes the image to the registry"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "Error: context deadline exceeded", unless: [grow_pool before deploy], probes: {pods: "web-7 Pending\n  FailedScheduling: 0/4 nodes are available: 4 Insufficient memory.", quota: "pods: 14/50"}}
