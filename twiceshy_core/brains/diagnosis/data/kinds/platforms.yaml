# Orchestrators, registries and hosts. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

timed_out:
  means: A step ran out of time.
  clarity: 1
  tools: any application
  shapes: [timeout]
  patterns: |
    timed? ?out|deadline[ _]?exceeded|exceeded .*(deadline|wait|attempts)|gave up (waiting|after)|took (too long|longer than)
    (within|after) \d+ ?(ms|s|m|sec|min)
  params:
    - {move: up, does: $time, to: "timeout, deadline, wait", weak: true}

slow_start:
  means: The new revision did not become healthy in the time allowed.
  comes_and_goes: true
  clarity: 2
  tools: Kubernetes, Helm, ECS, Kamal, systemd, Cloud Run, Heroku, Fly.io, Nomad, Docker Compose, App Service, Elastic Beanstalk
  checked: Kamal (quoted in public), Cloud Foundry (quoted in public), Elastic Beanstalk (quoted in public)
  hints: "healthy, ready, probe, startup, boot"
  patterns: |
    (fail\w*|not|never|n't) (to )?(become|became|get|turn|report|reach)\w* .*(healthy|ready|available|stable|steady)
    progress ?deadline|timed out waiting for (?!(a |the )?(node assign|connection|lock|response|server|metadata|replica))|(startup|liveness|readiness) probe|healthy[ _]deadline|boot timeout|timeoutstartsec
    start operation timed out|a timeout was exceeded|failed to (start and listen|bind to \$port)|(not|n't) (start|boot|respond|ready|healthy).* (within|in time|after)
    fail\w* (elb |container )?health ?checks?|health ?checks? .*(timed? ?out|fail|never)|is unhealthy|servicesstable|did not stabilize
    (upgrade|installation) failed: .*deadline exceeded|waiting for (deployment|rollout)|still (starting|booting|initiali[sz]ing)|timeout reached waiting
    start-?up .*(timeout|timed out|too long|time limit)|minimumreplicasunavailable|not ready after|max(imum)? (attempts|wait time) exceeded|health.* (never|did not) (pass|succeed)
    did not pass health|(not|n't) respond to http ping|worker timeout|start unsuccessful|error r10|never became (ready|healthy)|not become (ready|healthy)|unhealthythreshold|health_constraints|hooks? failed.*deadline|init(ialization)? .*timed? ?out
  params:
    - {move: up, does: $time, to: $deploying, never: "shutdown, shut down, sigterm, termination, drain, ttl, between"}
  steps:
    - {does: "pull, prefetch, preload, cache", to: "image, layer", sure: "prepull, pre pull", unless: [crash_loop], weak: true}

still_starting:
  means: The new revision was still starting when it was tested.
  comes_and_goes: true
  clarity: 2
  at: [smoke]
  tools: Spring Boot, Envoy, nginx, load balancers
  checked: Spring Boot (quoted in public)
  patterns: |
    starting|initiali[sz]ing|booting|not ready|out_of_service|no healthy (upstream|target|backend|host)|no (live upstreams|server is available)|no available server
  steps:
    - {does: "wait, until", to: "ready, readiness, healthy, target, in service, endpoint, rollout, started, load balancer", after: deploy}
    - {does: "register, attach, add, enable", to: "target group, load balancer, backend, upstream, pool, haproxy", after: deploy}

out_of_memory:
  means: A process ran out of memory.
  tools: Kubernetes, Docker, Linux, JVM, Node.js, PHP, Lambda, Heroku, Cloud Run
  checked: Node.js (quoted in public)
  rules_out: [slow_start, timed_out, crash]
  hints: "memory usage, memory limit, memory pressure, heap, sigkill"
  patterns: |
    oom[- _]?kill|out ?of ?memory|memory (limit|quota).* (exceeded|reached)|exceed\w* .*memory|allowed memory size|memoryerror
    (exit ?code|exited with( code)?|status)\W{1,3}137\b|exited \(137\)|error r1[45]\b|too much memory|^killed\b|\d killed\b|cannot allocate memory|heap (space|limit)|gc overhead|signal: killed
    memory required is|increase \w*work_mem|memory_limit_exceeded|runtime\.outofmemory|runtime exited.*killed|low on resource: memory|memory cgroup|resources exceeded during
  measurements: |
    \b(mem|memory|heap|rss)\b[^,;]{0,40}<full>
  params:
    - {move: up, does: $memory}
    - {move: up, does: "size, class, type, tier, plan", to: "instance, machine, dyno, vm, task, container"}
    - {move: down, does: $load}
  steps:
    - {does: "$grow, enable", to: "memory, swap, ram"}

no_capacity:
  means: The cluster has no room for the new instances.
  comes_and_goes: true
  tools: Kubernetes, ECS, Nomad, EC2, Compute Engine
  checked: Kubernetes (quoted in public)
  rules_out: [slow_start, timed_out]
  hints: "capacity, schedule, quota, insufficient, placement"
  patterns: |
    insufficient ?(cpu|memory|nvidia|\w*capacity|free ?addresses)|failedscheduling|nodes are available|unschedulable|too many pods
    unable to place|resource:(memory|cpu|eni)|placement fail|failed to place|resources? exhausted on|resource_pool_exhausted|capacity is unavailable
    exceeded quota|quota.* exceeded|vcpulimit|failed to assign an ip|could not reserve resource|allocationfailed|skunotavailable
    insufficient ?resources|no (suitable|eligible) node|no container instance met|does not have enough resources|no capacity|exceeded .*organization.*memory|not enough (free )?(ip|address)
  steps:
    - {does: $grow, to: "$capacity, quota, subnet, address, cpu"}
    - {does: "$remove, $pause", to: "preview, review app, idle, completed, finished, evicted pod, low priority, placeholder, unused, quota, make room, free up"}
  params:
    - {move: down, sure: "surge, max surge, extra pods, maximum percent, additional pods, above desired, beyond desired, over desired, spare pods, extra instances, extra tasks"}
    - {move: up, does: "node, machine", to: "count, pool, group, number, cluster, size"}
    - {move: down, does: "request, reserve, reservation", to: "cpu, memory, millicores"}
    - {move: other, sure: "zone, region, instance type, machine type, spot, strategy, capacity provider, subnet"}
    - {move: down, does: "replica, pods, instances, tasks, at once", never: $time, weak: true}

count_limit:
  means: The account holds as many old versions or resources as it may.
  tools: Lambda, Elastic Beanstalk, App Engine, IAM, ECR, Elasticsearch
  checked: Lambda (quoted in public)
  hints: "limit, quota, too many"
  patterns: |
    codestorageexceeded|code storage limit|toomany\w*versions|(cannot|may not|can't) have more than|maximum (number of|allowed)
    (?<!request)(?<!rate)limitexceeded|reached (the|its|your) (limit|maximum|quota)|maximum (normal )?shards open|storage quota
    non-overlapping ipv4|address pools have been fully|maximum of \d+ \w+ .*(reached|exceeded)|versionlimit|too many (versions|revisions|snapshots|tags)|limit of \d+ (versions|revisions)
  steps:
    - {does: $remove, to: "old, oldest, unused, version, revision, stale, expired, unreferenced, untagged, inactive, newest, latest, most recent, last, no traffic, nothing uses, no longer, orphan"}

disk_full:
  means: A disk is full.
  tools: Linux, Docker, Kubernetes, PostgreSQL, MySQL, Elasticsearch, RabbitMQ
  checked: Elasticsearch (quoted in public)
  rules_out: [slow_start, timed_out, no_capacity, throttled]
  hints: "disk, storage, inode, space"
  patterns: |
    no space left|enospc|disk ?(is )?full|disk[- ]?pressure|disk quota|(not enough|insufficient) (free )?(disk|space|storage)|ephemeral-storage
    could not extend file|the table .* is full|flood[- _]stage|disk (usage|watermark)|storage[- _]?full|ora-0165[23]|disk (resource limit )?alarm|enough free space
    not able to persist (on|to) disk|unable to persist to disk|errcode: 28|error 28\b|filegroup is full|not enough space on the disk|reached its size quota|database space exceeded
  measurements: |
    (disk|volume|inode|storage|pvc|tablespace)[^,;]{0,60}<full>|^(filesystem: )?(?!/dev/loop)(/|overlay|tmpfs).*<full>
  steps:
    - {does: "$remove, rotate, compress, archive, offload", to: $disk, sure: "disk space, free space, docker prune, system prune, reclaim space"}
    - {does: $grow, to: "disk, volume, storage, pvc, ebs, filesystem, tablespace, gb, gib, tb, gp2, gp3, allocated"}
  params:
    - {move: up, does: "disk, volume, storage"}
    - {move: down, does: "keep, retain, retention", to: "release, image, version, old"}
    - {move: down, does: $load, weak: true}

artifact_missing:
  means: The image or artifact of this revision is not where the platform looks for it.
  tools: Docker, containerd, Kubernetes, ECR, Cloud Run, Lambda, Maven, Helm
  checked: Docker (quoted in public)
  rules_out: [slow_start, timed_out, step_needs_new_code]
  hints: "artifact, artefact, image, tarball, digest"
  patterns: |
    manifest[ _]unknown|manifest (for )?.*not found|(image|tag|artifact|artefact|chart|ami|build)\b.*(not found|does not exist|doesn't exist)|(fetch|download|pull)\w* .*\b(artifact|artefact|image|tarball)\b.*(no such file|\b404\b)
    imagenotfound|nosuchkey|specified key does not exist|could not find (artifact|image)|no such image|failed to resolve reference.*not found
    (\.tar\.gz|\.tgz|\.zip|\.jar|\.war)\b.*(404|not found|no such file)|no artifacts? found|unable to find image|no application version|revision .*does not exist|couldn't find remote ref|invalidamiid|no chart version found
    reference is not a tree|unknown revision|bad object|not our ref|no matching (version|distribution)|\betarget\b|unable to find package|could not find a version that|blobnotfound|no such object|version \S+ (was )?not found|name unknown
    the revision was not found
  steps:
    - {does: "$supply, retag, bake", to: $artifacts, never: "prune, delete, remove, scan, login, log in"}
    - {does: "fetch, pull, download, unpack, extract, clone, check out, checkout", to: "revision, release, code, source, git"}

image_not_pulled:
  means: The platform could not pull the image.
  clarity: 2
  tools: Kubernetes, ECS
  checked: Kubernetes (quoted in public), kubectl (quoted in public)
  rules_out: [slow_start, timed_out]
  patterns: |
    imagepullbackoff|errimagepull|cannotpullcontainer|fail(ed|ing) to pull image
  steps:
    - {does: "push, copy, mirror, promote, publish, replicate", to: "image, registry", weak: true}
    - {does: $renew, to: "pull secret, regcred, credential, token, password, login", weak: true}

wrong_architecture:
  means: The image was built for another processor.
  nature: person
  tools: Docker, containerd
  checked: Docker (quoted in public)
  patterns: |
    exec format error|no match(ing manifest)? for (platform|linux)|does not match the detected host platform
  params:
    - {move: other, sure: "architecture, arch, platform, arm64, amd64, graviton"}

unsigned_artifact:
  means: A policy refuses an image that has not been signed or scanned.
  tools: cosign, Kyverno, Binary Authorization, Harbor
  checked: cosign (quoted in public)
  patterns: |
    no (matching )?(signatures?|attestations?)|signature.* (not found|missing|required)|not signed|unsigned (image|artifact)|denied by attestor|not (been )?scanned|failed to verify image
  steps:
    - {does: "sign, attest, scan, generate, attach", to: "image, digest, artifact, sbom, provenance", sure: "cosign, notation, attestation"}

release_stuck:
  means: An interrupted release is still marked as pending or failed.
  tools: Helm, CloudFormation, Pulumi, Argo Rollouts, Kubernetes
  checked: Helm (quoted in public), CloudFormation (quoted in public)
  rules_out: [operation_in_progress]
  hints: "pending, stuck, interrupted"
  patterns: |
    another operation \(install/upgrade/rollback\)|pending-(upgrade|install|rollback)|has no deployed releases|cannot re-?use a name
    is in \w*(rollback_failed|rollback_complete) state|pending operations?|can't (restart|rollback a) paused|(deployment|rollout) .*is paused
    is in a failed state: \w*rollback|(release|stack|rollout|deployment) .*stuck in|unfinished (deployment|release|upgrade)|previous (deployment|release|rollout|upgrade) .*(did not (finish|complete)|interrupted|incomplete|not (been )?(finished|confirmed))
  steps:
    - does: $release, resume, undo, carry on, finish
      to: pending, stuck, interrupted, helm, stack, wedged, last deployed, last good, unfinished, half finished, abandoned, hung, paused, aborted, cloudformation, pulumi, failed
      sure: pending upgrade, pending install, continue update rollback, helm rollback, stuck release, unstick, helm release, terminate op
      never: uninstall, queue

deploy_lock_left:
  means: The deployment tool's lock is taken, perhaps by a run that died.
  nature: passing
  tools: Terraform, Kamal, Pulumi, Deployer, Git
  checked: Terraform (quoted in public)
  rules_out: [lock_wait]
  patterns: |
    acquiring the state lock|state (blob|file) is already locked|deploy(ment)? (is )?lock|stack is currently locked|stale (lock|pid)
    lock ?file.* exists|\.lock'?: file exists|server is already running|pid ?file.* exists
    (acquire|get|obtain) (a )?lease|lease (currently )?held|another update is currently in progress|deploy\.lock
  steps:
    - {does: $release, to: "lock, lockfile, lease, pid, pidfile", sure: "force unlock, unlock, pulumi cancel", never: "account, user, dependency, npm"}
  params:
    - {move: up, does: $time, to: lock, weak: true}

lock_owner_alive:
  means: Someone else is deploying right now, or has locked deployments on purpose.
  nature: person
  tools: Kamal, Helm, deployment guards
  checked: Argo CD (source)
  rules_out: [deploy_lock_left, release_stuck, migration_lock_left]
  patterns: |
    (deploy\w*|change|release|code) freeze|freeze (window|period)|do not (deploy|unlock|release)|blocked by sync window
    (holder|owner) is (still )?(alive|running|active)|(lock|lease|holder|owner).* (heartbeat|renewed)\W{1,3}\d{1,2} ?s(ec\w*)? ago
    (pending|release|deploy|upgrade|rollout|operation|state lock).*\b(started|held|owned|locked|taken|begun|belongs) (by|to) .*\b(is|are) (still (running|alive|active|working|at work)|alive)

missing_resource_type:
  means: The cluster does not know a kind of resource that the release uses.
  tools: Kubernetes, Helm
  checked: Kubernetes (quoted in public)
  hints: "crd, custom resource"
  patterns: |
    no matches for kind|ensure crds are installed|resource mapping not found|doesn't have a resource type|could not find the requested resource
    field not declared in schema|unknown field "spec
  steps:
    - {does: "$supply, upgrade", to: "operator, definition, api type, resource type", sure: "crd, crds, mapkubeapis, custom resource, customresourcedefinition"}

immutable_resource:
  means: The release changes a resource that cannot be changed in place.
  tools: Kubernetes, Helm, Docker
  checked: Kubernetes (quoted in public)
  patterns: |
    field is immutable|updates to statefulset spec|jobs?(\.batch)? .*already exists|container name .*already in use|may not change once set
  steps:
    - {does: "$remove, recreate, replace", to: "job, hook, statefulset, orphan, finished, completed, leftover, container, immutable"}
  params:
    - {move: other, sure: "force, replace, recreate", prefer: "force, replace, recreate, true"}

foreign_resource:
  means: A resource exists already, and the deployment tool does not own it.
  nature: person
  tools: Helm, Terraform, Kubernetes
  checked: Helm (quoted in public)
  patterns: |
    invalid ownership metadata|cannot be imported into the current release|needs to be imported into the state|apply failed with \d+ conflict
  steps:
    - {does: "adopt, import, annotate, label", to: "existing, ownership, helm, state, resource"}

eviction_blocked:
  means: A disruption budget does not let the old pods go.
  tools: Kubernetes
  checked: Kubernetes (quoted in public)
  patterns: |
    disruption ?budget|cannot evict pod
  steps:
    - {does: "$grow", to: "replica, pod", sure: "disruption budget, pdb, poddisruptionbudget, min available"}
  params:
    - {move: up, does: "replica, replicas, unavailable"}

held_by_the_old_instance:
  means: The old instance still holds a port or volume that the new one needs.
  tools: Linux, Docker, Kubernetes
  checked: Kubernetes (quoted in public)
  rules_out: [slow_start, timed_out, crash]
  hints: "port, bind, in use"
  patterns: |
    address already in use|eaddrinuse|port is already allocated|port \d+ .*in use|multi-attach error|volumeinuse|already (exclusively )?attached
    didn't have free ports|already using a port|failed to bind|bind\(\) to .* failed|lock\w* .*data dir|(rocksdb|leveldb|bolt).*lock
  steps:
    - {does: "$kill, $pause, $release", to: "port, socket, old, previous, last release, orphan, stray, leftover, lingering, process, listener, volume, attachment, still running, pm2, daemon, container"}
  params:
    - {move: other, sure: "strategy, recreate, stop first", prefer: "recreate, stop first, replace, immediate"}

shutdown_cut_short:
  means: The old instances were stopped before they had finished their work.
  clarity: 2
  tools: Kubernetes, systemd, Sidekiq, Heroku
  checked: Heroku (quoted in public)
  patterns: |
    (shutdown|drain\w*|stop\w*|termination) .*(timed out|timeout|grace)|failed to exit within|in-flight|jobs? still (running|in progress|busy)
  params:
    - {move: up, does: $time, to: "shutdown, shut down, sigterm, termination, drain, stop, finish, in flight"}
  steps:
    - {does: $pause, to: "worker, job, queue, consumer, in flight, connection"}

controller_fights_back:
  means: Another controller changes what the deployment has just set.
  clarity: 2
  tools: Argo CD, Flux, Kubernetes
  checked: Kubernetes (quoted in public)
  patterns: |
    self-?heal|auto-?sync|conflict with "|reverted by|horizontal-?pod-?autoscaler|successfulrescale|scaling activity.* in progress
  steps:
    - {does: $pause, to: "argo, flux, gitops, auto sync, reconcile, autoscaler, autoscaling, hpa, scaling"}

host_limit:
  means: A process hit a limit of the operating system.
  tools: Linux, Elasticsearch
  checked: Python 3.11 (captured)
  patterns: |
    too many open files|emfile|max_map_count|file descriptors|inotify|unable to create (new )?native thread
  params:
    - {move: up, sure: "nofile, open files, descriptors, ulimit, handles"}
    - {move: down, does: $load, weak: true}
  steps:
    - {does: "$grow, set, apply, tune", to: "ulimit, nofile, sysctl, kernel, descriptor, open files"}

service_manager_stale:
  means: The service manager has an outdated unit, or has given up restarting it.
  tools: systemd, Supervisor
  checked: systemd (quoted in public)
  patterns: |
    daemon-reload|changed on disk|start request repeated too quickly|start-limit-hit|unit \S+ (not found|is masked)|no such process\)
  steps:
    - {does: "$restart, install, clear, unmask", to: "systemd, unit, daemon, supervisor, systemctl", sure: "daemon reload, reset failed"}

tool_not_initialised:
  means: The deployment tool's providers, modules or index are missing or out of date.
  tools: Terraform, Helm, CDK, apt
  checked: Terraform (quoted in public)
  patterns: |
    terraform init|tofu init|initialization required|module not installed|inconsistent dependency lock|required plugins are not installed|saved plan is stale
    missing in charts/|helm (repo update|dependency)|no cached repo|cdk bootstrap|been bootstrapped|unable to locate package|apt-get update
  steps:
    - {does: "$supply, vendor, resolve", to: "provider, module, plugin, backend, dependency, subchart, chart, repo, toolkit, package index, apt, plan, lock file", sure: "terraform init, cdk bootstrap"}

file_in_use:
  means: The running revision holds a file open that the deployment must replace.
  tools: Web Deploy, Windows, Linux, Node.js
  checked: Web Deploy (quoted in public)
  rules_out: [lock_wait, file_permissions, access_denied]
  patterns: |
    file_in_use|locked by an external process|being used by another process|text file busy|etxtbsy|\bebusy\b|resource busy or locked|sharing violation|eperm.*(unlink|rename)
  steps:
    - does: $pause, $kill, recycle
      to: site, app pool, application pool, iis, w3wp, service, process, app, unit, daemon, tomcat, binary, file, handle, dll
      sure: app offline
      never: monitor, alert, cron

agent_unresponsive:
  means: The deployment agent on a host does not answer.
  nature: passing
  tools: CodeDeploy, SSM, ECS, Docker, Octopus, Salt
  checked: CodeDeploy (quoted in public)
  patterns: |
    agent .*(not able to receive|not (running|connected|responding)|disconnected|offline|unreachable)|cannot connect to the docker daemon|minion did not return|targetnotconnected
  steps:
    - {does: "$restart, start", to: "agent, codedeploy, ssm, docker daemon, dockerd, tentacle, minion"}

package_too_large:
  means: The build is larger than the platform accepts.
  tools: Lambda, Heroku, Cloudflare Workers, Vercel
  checked: Lambda (quoted in public)
  patterns: |
    unzipped size must be|slug size.*too large|exceed\w* the (unzipped )?(maximum )?size limit|(package|bundle|script|archive) (size )?(is )?too (large|big)
  steps:
    - {does: "$remove, minify, slim, exclude", to: "dev dependencies, package, bundle, slug, node_modules, build cache, symbols"}
  params:
    - {move: other, sure: "package type, packaging, upload method", prefer: "image, container, s3"}
