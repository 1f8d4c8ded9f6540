# Errors that say only that time ran out, with probes that show why or show nothing. Model-written and model-labelled.
- name: pg_locks shows a lock that is not granted
  steps: &database_steps
    park_etl: {about: "Parks the warehouse sync", kind: temporary}
    tidy_wal: {about: "Deletes archived WAL to free disk space"}
    in_sync: {about: "Succeeds once replication has caught up", kind: wait}
    reindex: {about: "Drops and rebuilds invalid indexes"}
    heat: {about: "Warms the query cache"}
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "", unless: [park_etl before migrate], probes: {locks: " relation |        mode         | granted\n----------+---------------------+--------\n orders   | AccessShareLock     | t\n orders   | AccessExclusiveLock | f\n(2 rows)"}}
- name: a column of blockers
  steps: *database_steps
  tickets:
    - expect: learns
      faults:
        - {at: migrate, error: "read timed out", unless: [park_etl before migrate], probes: {waits: "session_id,blocking_session_id,wait_ms\n61,54,590000"}}
- name: a sentence about a lock's holder
  steps: *database_steps
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "", unless: [park_etl before migrate], probes: {who: "pid 771 (fivetran) has held a lock on public.orders for 52 minutes"}}
- name: an index that is not valid
  steps: *database_steps
  tickets:
    - expect: learns
      faults:
        - {at: smoke, error: "timed out", unless: [reindex before smoke], probes: {indexes: " indexrelid | indisvalid\n------------+-----------\n ix_total   | f\n ix_day     | t\n(2 rows)"}}
- name: seconds behind the source
  steps: *database_steps
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "", unless: [in_sync before migrate], probes: {replica: "Replica_IO_Running: Yes\nSeconds_Behind_Source: 1840\nLast_Error:"}}
- name: inodes have run out
  steps: *database_steps
  tickets:
    - expect: learns
      faults:
        - {at: migrate, kind: timeout, error: "", unless: [tidy_wal before migrate], probes: {inodes: "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/nvme1n1 655360 655360 0 100% /pgdata"}}
- name: a calm database
  steps: *database_steps
  tickets:
    - expect: hands_over
      faults:
        - at: migrate
          kind: timeout
          error: ""
          probes:
            locks: " relation |      mode       | granted\n----------+-----------------+--------\n orders   | AccessShareLock | t\n(1 row)"
            replica: "Seconds_Behind_Source: 0\nLast_Error:"
            disk: "Filesystem Size Used Avail Use% Mounted on\n/dev/loop0 64M 64M 0 100% /snap/core/1\n/dev/sda1 50G 9G 41G 18% /"
            counters: " datname | deadlocks | numbackends\n---------+-----------+------------\n shop    | 3         | 14\n(1 row)"
            sessions: "connections: 14/100, all healthy"
- name: memory at its limit
  steps: &host_steps
    heat: {about: "Warms the page cache"}
    sign_in: {about: "Signs in to the image registry"}
    fetch_env: {about: "Renders the app's secrets from Vault"}
    empty_queue: {about: "Succeeds once the job queue has drained", kind: wait}
    stop_stray: {about: "Kills any leftover process that listens on the port"}
    renew: {about: "Renews the TLS certificate"}
  params: &host_params
    memory: {about: "Memory limit in MB", default: 256, min: 128, max: 2048}
    pool: {about: "Size of the connection pool", default: 5, min: 2, max: 50}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, kind: timeout, error: "", unless: ["memory >= 500"], probes: {stats: "NAME   CPU %   MEM USAGE / LIMIT   MEM %\nweb    12.1%   255.6MiB / 256MiB   99.84%"}}
- name: docker inspect shows a kill
  steps: *host_steps
  params: *host_params
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "timed out", unless: ["memory >= 500"], probes: {inspect: '{"Status":"exited","OOMKilled":true,"Error":""}'}}
- name: the pool is all in use
  steps: *host_steps
  params: *host_params
  tickets:
    - expect: learns
      faults:
        - {at: smoke, error: "timed out", unless: ["pool >= 10"], probes: {metrics: "db pool: 5/5 busy, 212 waiting"}}
- name: events show a missing secret
  steps: *host_steps
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "i/o timeout", unless: [fetch_env before deploy], probes: {events: 'Warning  FailedMount  kubelet  MountVolume.SetUp failed for volume "env" : secret "shop-env" not found'}}
- name: a deep queue
  steps: *host_steps
  tickets:
    - expect: learns
      faults:
        - {at: deploy, kind: timeout, error: "", unless: [empty_queue before deploy], probes: {jobs: "queue default: depth 48211, oldest 3h"}}
- name: a certificate has lapsed
  steps: *host_steps
  tickets:
    - expect: learns
      faults:
        - {at: smoke, error: "timed out", unless: [renew before smoke], probes: {tls: "Verify return code: 10 (certificate has expired)"}}
- name: a trouble that only this team has
  steps:
    unjam: {about: "Clears the label printer's spool"}
    heat: {about: "Warms the page cache"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, kind: timeout, error: "", unless: [unjam before deploy], probes: {printer: "label printer spool is stuck at job 4411"}}
- name: a calm host
  steps: *host_steps
  tickets:
    - expect: hands_over
      faults:
        - at: deploy
          kind: timeout
          error: ""
          probes:
            stats: "NAME   CPU %   MEM USAGE / LIMIT   MEM %\nweb    99.1%   80MiB / 256MiB   31.25%"
            pods: "NAME    READY   STATUS    RESTARTS\nweb-1   1/1     Running   0"
            cache: "page cache hit rate: 99%\ncache is warm"
            tls: "TLS certificate: valid, expires in 71 days"
            login: "image registry sign-in: ok"
            pool: "pool: 5/5 idle\nconnections: 20/20 healthy"
