# Faults that usually pass by themselves. The remedies are for when they do not. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

network_blip:
  means: A network connection broke or timed out.
  nature: passing
  tools: Go, curl, Node.js, Python, Java, OpenSSH, Git
  checked: Go (quoted in public)
  patterns: |
    connection reset|econnreset|broken pipe|epipe\b|etimedout|i/o timeout|tls handshake timeout|unexpected eof|socket hang up
    temporary failure in name resolution|eai_again|server misbehaving|network is unreachable|no route to host|goaway|stream error
    connection (timed out|aborted|closed by|was closed|lost)|client connection lost|remote end hung up|early eof|remotedisconnected
    kex_exchange_identification|transport is closing|net/http: request canceled|awaiting headers|: eof\b|use of closed network
    unexpected end of (stream|file|json)|incompleteread|econnaborted|connection (unexpectedly )?(closed|dropped|broken)|bad record mac|http2: |rpc failed|premature (close|end)|tls: use of closed|ssl_error_syscall|context canceled|operation was aborted
    timed out waiting for (a |the )?(node assign|connection|response)|ora-0311[34]|read timed out|socket ?timeout|rate limiter wait|in the time allotted|server selection timed out

provider_error:
  means: A registry or a provider's API had an error of its own.
  nature: passing
  tools: Docker, npm, pip, Maven, GitHub, AWS, Google Cloud, Azure, Kubernetes, etcd
  checked: Docker (quoted in public)
  patterns: |
    (pull|push|registry|fetch|download|upload|blob|manifest|api|index|repository|artifact).*\b(50[0234]|52[0-4])\b:? \(?(service|bad gateway|gateway|internal|server)
    unexpected (http )?status.*\b50[0234]\b|internalfailure|serviceunavailable|backenderror|\be50[0234]\b|googleapi: error 50
    etcdserver: |currently unable to handle the request|internal error.* (try again|retry)
    the object has been modified|concurrentmodification
    internalservererror|internal ?error.*(request ?id|status code: 500)|unknown blob|blob upload (unknown|invalid)|an internal error (has )?occurred|status code: 50[0234]|try your request again|retryableerror

asks_for_a_retry:
  means: The tool calls the error temporary.
  nature: passing
  clarity: 2
  tools: any application
  patterns: |
    please (try again|retry)|try again (later|in )|temporarily unavailable|temporary (error|failure)|transient|(?<!non-)(?<!not )retr[yi]able
    \b50[234][ :(]{1,3}(bad gateway|service (temporarily )?unavailable|gateway time|server error)|(returned|responded with|received)( error| status| http)?:? 50[234]\b

bad_gateway:
  means: A server in between could not answer.
  nature: passing
  clarity: 1
  tools: nginx, Envoy, load balancers, HTTP clients
  checked: Envoy (quoted in public)
  patterns: |
    bad gateway|service unavailable|gateway time-?out|connection refused|econnrefused|no healthy upstream|upstream (connect error|reset)

throttled:
  means: A provider throttled the requests.
  nature: passing
  tools: AWS, Docker Hub, GitHub, Google Cloud, Azure, DynamoDB, Cosmos DB
  checked: Docker Hub (quoted in public)
  rules_out: [count_limit]
  patterns: |
    too ?many ?requests|rate[ _-]?(limit|exceeded)|throttling|throttled|requestlimitexceeded|slowdown\b|(http|status|code|error)\W{1,3}429\b
    provisionedthroughputexceeded|request rate is large|retry-after|quota exceeded .*per (minute|second)
  params:
    - {move: down, does: $load, to: "api, request, call, upload, write, resource, operation, parallel, terraform, rate, batch"}
    - {move: up, sure: "capacity units, throughput, wcu, request units"}
    - {move: other, does: "registry, mirror, source", prefer: "mirror, cache, proxy, private, internal"}
  steps:
    - {does: "$grow", to: "throughput, capacity units, write capacity, wcu, request units, on demand"}
    - {sure: "pull through, mirror image, docker hub"}

deadlock:
  means: The database broke a deadlock or a write conflict by cancelling this transaction.
  nature: passing
  tools: PostgreSQL, MySQL, SQL Server, Oracle, CockroachDB, MongoDB
  checked: MySQL (quoted in public)
  patterns: |
    deadlock|could not serialize access|serializationfailure|restart transaction|\b40001\b|\b40p01\b|writeconflict|tuple concurrently
    ora-00060|ora-08177|write conflict|transactionretry|\b1213\b.*lock|transaction was aborted|information schema is changed|catalog version mismatch
    conflict with recovery
  steps:
    - {does: $pause, to: $database_users, any_pause: true}
  params:
    - {move: down, does: $load, weak: true}

failover:
  means: A database or broker was restarting or electing a leader.
  nature: passing
  tools: PostgreSQL, MySQL, SQL Server, MongoDB, Redis, Kafka, Elasticsearch, Consul, Vault
  checked: PostgreSQL 15 (captured)
  patterns: |
    database system is (starting up|shutting down|in recovery|not yet accepting)|due to administrator command|adminshutdown
    server closed the connection|ssl (syscall error|connection has been closed)|server has gone away|communications link failure
    fail-?over|server shutdown in progress|primarysteppeddown|replstatechange|(leader|primary) (election|changed)|no (cluster )?leader
    not_?leader|leader_?not_?available|not_?controller|rebalance_?in_?progress|coordinator_?(not_?available|load)|clusterdown
    loading the dataset in memory|master_not_discovered|not_?enough_?replicas|cannot achieve consistency|connection terminated unexpectedly
    node (is )?not active|leadership (lost|transfer)|raft.* (leader|election)|connection_forced|connection is closed|is restarting|undergoing maintenance

lost_machine:
  means: The machine was taken away while it worked.
  nature: passing
  tools: EC2 Spot, Compute Engine, Kubernetes, CI runners
  checked: GitHub Actions (quoted in public)
  patterns: |
    spot (instance )?(interruption|termination)|spotinterruption|was preempted|node (shutdown|was deleted)|nodelost|runner has received a shutdown

package_manager_busy:
  means: Another process holds the package manager's lock.
  nature: passing
  tools: apt, dpkg, yum
  checked: apt (quoted in public)
  rules_out: [deploy_lock_left, lock_wait]
  patterns: |
    /var/lib/(dpkg|apt)/.*lock|dpkg frontend lock|holding the yum lock
  steps:
    - {does: "$pause, $kill", to: "apt, dpkg, unattended, yum, dnf, cloud init, package, upgrade"}

webhook_down:
  means: An admission webhook did not answer.
  nature: passing
  tools: Kubernetes
  checked: Kubernetes (quoted in public)
  patterns: |
    failed calling webhook|no endpoints available for service
  steps:
    - {does: $restart, to: "webhook, admission, controller, cert manager, operator, injector, kyverno, gatekeeper"}

operation_in_progress:
  means: The platform is still busy with an earlier change.
  nature: passing
  tools: CloudFormation, Lambda, RDS, DynamoDB, Elastic Beanstalk, Cloud SQL, Azure, Argo CD, Elasticsearch
  checked: CloudFormation (quoted in public), Lambda (quoted in public), Elastic Beanstalk (quoted in public)
  patterns: |
    is in \w+_in_progress state|an update is in progress|resourceconflictexception|resourceinuseexception|operationinprogress
    invaliddb(instance|cluster)state|not (currently )?in (the )?available state|invalid state for this operation|operationaborted
    (operation|deployment|update|build) (is |was )?(already|currently|still) (in progress|running|active)|already has an active deployment
    snapshot_in_progress|being snapshotted|currently in the following state: pending|background operation|index build.* in progress
    anotheroperationinprogress|deploymentlimitexceeded|ongoing (operation|deployment|maintenance)|another (deployment|operation|schema change|ddl)\b.*(progress|running|active)|concurrent schema change|is (currently )?being (modified|updated|created|deleted|terminated)|incompatible operation|table.s state is not normal
  steps:
    - does: wait, until
      to: stack, update, operation, function, lambda, in progress, idle, settle, available, active, stable, modify, deployment, environment, snapshot, status, state, finish, running, busy, build, index
    - {does: "cancel, terminate, abort, stop", to: "stuck, hang, hung, abandoned, stale, wedged, orphan", weak: true}
