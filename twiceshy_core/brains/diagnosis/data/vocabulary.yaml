# The words in which teams describe steps and parameters. Phrases are separated by commas and compared by stem.
# `$name`, here or in a kind, stands for all the phrases of that entry.

concepts:
  # Actions
  pause: >
    temporarily, pause, stop, suspend, halt, hold, quiet, quiesce, freeze, disable, drain, park, idle, sleep, rest,
    shut down, shut off, turn off, switch off, scale down, scale in, to zero, offline, mute, silence, dequeue, cordon,
    out of, off, down, zero, detach, disconnect, block, throttle, defer, postpone, hush, take down, stand down, fence,
    deactivate, unschedule, unload, log off, keep from, from starting, from running, on hold, lock out, shed, divert,
    withhold, inhibit, suppress, skip, pin, bypass, unplug, take away, wind down, turn away
  kill: >
    kill, terminate, cancel, end, abort, evict, disconnect, close, kick, reap, interrupt, stop, sever, cut, log off,
    boot out, pkill, sigterm, sigkill, drop
  remove: >
    remove, delete, drop, clear, clean, cleanup, purge, prune, sweep, flush, evict, expire, discard, erase, wipe, empty,
    trim, tidy, reap, vacuum, free, reclaim, collect, gc, housekeeping, rm, throw away, get rid, retire, forget, bin,
    scrub, truncate, deregister, unlink, dispose, tear down, destroy, keep only, leave only, retain only, keep, retain,
    strip, cull, thin, rid, clear away, dismiss, shrink, compact, age out, roll off
  invalidate: >
    $remove, invalidate, bust, ban, refresh, reset, reload, bump, rotate, rebuild, regenerate, refetch, revalidate,
    stale, roll, version, namespace, recycle, restart
  create: >
    create, provision, declare, define, add, make, set up, setup, ensure, install, apply, register, bootstrap, prepare,
    initialise, initialize, init, put, upsert, enable, generate, build, allocate, attach, precreate, assert, reconcile
  supply: >
    $create, sync, synchronise, synchronize, push, copy, upload, publish, render, write, load, fetch, pull, download,
    mirror, replicate, import, export, inject, project, distribute, ship, send, refresh, update, populate, materialise,
    materialize, deliver, stage, promote, transfer, propagate, decrypt, unseal, template, bake, hand, seed, set,
    restore, retrieve, unpack, extract, bring, upgrade, rsync, place, mount, store, pass, feed, post, submit, give,
    provide, drop, lay, read, gather, announce, reapply, merge, link, refetch, resync
  renew: >
    renew, refresh, rotate, reissue, issue, mint, obtain, get, fetch, request, regenerate, recreate, replace, exchange,
    acquire, assume, fresh, update, generate, rewrite, write, create, swap, order, sync, trade
  restart: >
    restart, reload, recycle, bounce, reboot, roll, cycle, hup, sighup, usr2, reread, re read, reopen, reconnect, kick,
    refresh, reset, respawn, relaunch, notify, signal, touch, replace
  release: >
    $remove, release, unlock, unstick, recover, reset, break, force, roll back, rollback, revert, cancel, abort, repair,
    mark, resolve, lift, continue, unblock, unwedge, fix, return, restore, back, terminate, tidy, take over, steal,
    give up, abandon, undo, unset, flip, settle, reconcile
  grow: >
    grow, add, scale, expand, raise, increase, resize, enlarge, extend, bump, boost, double, extra, more, provision,
    spare, additional, upsize, widen, bigger, larger, lift, another, bring up, spin up, reserve, bring, start, launch,
    one more, join, top up, triple, percent
  fill: >
    backfill, fill, populate, copy, compute, recompute, derive, set, assign, convert, rewrite, update, write, give,
    default, replace, transform, calculate, stamp, move, patch, encrypt, work out, look up, enrich, translate,
    carry over, finalize, finalise, migrate, seed, generate
  mend: >
    $remove, $fill, fix, repair, merge, collapse, fold, normalise, normalize, correct, archive, quarantine, resolve,
    keep, reassign, consolidate, shorten, coerce, map, rename, sanitise, sanitize
  allow: >
    grant, allow, permit, authorise, authorize, give, open, attach, bind, add, apply, assign, let, whitelist, allowlist,
    admit, update, sync, reapply, share, transfer, extend
  rebuild: >
    $create, rebuild, reindex, recreate, regenerate, compile, recompile, precompile, refresh, recompute, update, bundle,
    dump, resync, sync, redo, build again, create again, remake, recalculate, reprocess, replay
  # A description that opens with one of these does not also make or start the thing
  undoing: stop, pause, suspend, disable, halt, prevent, block, mute, silence, delete, remove, prune, discard, archive
  # These say that a tool is run and not what it does, so the subject decides
  invoke: runs, call, tell, ask, trigger, invoke, execute, kick off

  # Subjects
  database_users: >
    worker, consumer, job, cron, cronjob, scheduler, scheduled, queue, batch, report, export, dump, etl, elt, analytics,
    analyst, bi, backup, snapshot, sidekiq, celery, resque, oban, horizon, hangfire, quartz, bullmq, beat, airflow, dbt,
    dagster, metabase, looker, tableau, redash, superset, fivetran, airbyte, debezium, cdc, connector, importer, import,
    ingest, ingestion, writer, reader, poller, indexer, crawler, processor, daemon, background, session, query,
    transaction, backend, autovacuum, vacuum, sync, nightly, hourly, reconciler, reconciliation, extract, warehouse,
    pipeline, relay, outbox, listener, subscriber, sweeper, archiver, aggregator, rollup, loader, feed, task, traffic,
    writes, scan, cursor, ssis, sqoop, spark, fetcher, exporter, mailer, dispatcher, billing run, replication, logical,
    dms, stitch, hightouch, kettle, pg_cron, pg_dump, mysqldump, dashboard, litestream, maintenance mode, table,
    database, aggregation, changefeed, ticdc, replicator, lake, lakehouse, data factory, glue, power bi, bigquery,
    snowflake, notebook, jupyter, rq, dramatiq, huey, solid queue, delayed job, good job, messenger, agent job,
    event scheduler, overnight, settlement, payroll, month end, statement run, recompute, refresher, materializer,
    projector, kafka connect, maxwell, goldengate, xtrabackup, mongodump, pt archiver, pg_repack, purge job, scraper,
    collector, read replica, long read
  old_instances: >
    old, previous, outgoing, former, prior, earlier, superseded, legacy, retired, last release, terminating, draining,
    drained, rollout, rolled out, roll out, converge, every pod, every instance, every task, every host, every node,
    every replica, every server, every machine, every worker, all pods, all instances, all tasks, all hosts,
    all replicas, all nodes, all machines, all targets, whole fleet, fleet, replicaset, replica set, deregister,
    steady state, stable, new revision, new version, new release, new build, same version, same revision, one version,
    single version, single deployment, blue, cutover, switchover, handover, latest, newest, current release,
    current revision, every dyno, every container, every process, every allocation, up to date, replaced, cycled, gone,
    preboot, instance refresh, updated replicas, last old, only new, one build, single build, earlier build,
    one deployment, one revision, being shipped, being deployed, this release, this revision, this version, this build,
    turned over, every web, all workers, all processes, all servers, all containers, every target, every vm, retiring,
    predecessor, rolling update, rolling restart, incoming, new code, new image, target version, desired version
  secrets: >
    secret, credential, password, token, key, keystore, vault, sops, ssm, parameter store, keyvault, doppler,
    onepassword, infisical, sealed, externalsecret, external secret, secrets manager, chamber, berglas, kms, api key,
    dotenv, env, environment variable, 1password, bitwarden, eso, conjur, akeyless, credstash, ejson, age, gpg,
    passphrase, connection string, dsn, secretproviderclass, credhub, config var
  registry_login: >
    registry, docker, pull secret, pull credential, pull token, image pull, regcred, dockerconfigjson, ecr, ghcr, gcr, acr
  config: >
    config, configuration, configmap, setting, property, env, environment variable, variable, parameter, values, consul,
    etcd, appconfig, appsettings, yaml, toml, ini, conf, overlay, kustomize, helmfile, dotenv, app setting, config var,
    jsonnet, hiera, pillar, feature file, runtime option, tfvars
  artifacts: >
    image, artifact, artefact, build, ci, registry, tag, digest, package, tarball, bundle, jar, war, zip, archive, ecr,
    gcr, acr, ghcr, harbor, artifactory, nexus, quay, pipeline, ami, binary, wheel, chart, container, slug, crane,
    skopeo, oras, buildx, kaniko, jenkins, github actions, actions run, workflow, buildkite, circleci, codebuild,
    cloud build, commit, release file, nupkg, deb, rpm, library, mirror, repository
  assets: >
    asset, static, staticfiles, asset manifest, bundle, css, stylesheet, javascript, js, webpack, vite, esbuild,
    sprockets, propshaft, frontend, front end, fingerprint, hashed, chunk, digest, tailwind, font, dist, public folder,
    public directory, build output, minify, theme, sass, scss, importmap, wwwroot
  disk: >
    disk, space, volume, storage, image, layer, log, journal, tmp, temp, temporary files, old release, old build,
    artifact, cache, wal, binlog, inode, filesystem, partition, unused, dangling, docker, releases, archive, pvc, ebs,
    scratch, room, file, directory, replication slot, release, indices, retention, snapshot, backup, dump, build cache,
    container, core file, oldest, gigabytes
  capacity: >
    node, node pool, node group, nodegroup, capacity, cluster, machine, instance, host, autoscaling, auto scaling, asg,
    headroom, room, vm, server, karpenter, fleet, client, agent, worker, pool, runner, spot, scale set, vmss, mig, cell
  caches: >
    cache, cached, redis, memcached, memcache, valkey, elasticache, hazelcast, ehcache, apcu, memoize, fragment,
    entries, serialized, serialised, pickled, marshalled, session, key, namespace, prefix, generation, keyspace, l2,
    second level, dalli, infinispan
  replicas: >
    replica, standby, follower, secondary, replication, lag, slave, reader, lsn, gtid, wal, replay, catch up, caught up,
    in sync, binlog, oplog
  permissions: >
    privilege, permission, grant, role, policy, access, rights, iam, rbac, rolebinding, binding, acl, owner, ownership,
    service account, serviceaccount, principal, scope, select, usage, kms, managed key, identity, task role, app user

  schema: schema, migration, table, column, field, relation, sql, enum, index, constraint, stored procedure
  switches: flag, toggle, feature, switch, gate, experiment, variant, opt in, enable, disable, activate, inactive

  # What parameters measure
  time: >
    timeout, time out, seconds, secs, minutes, milliseconds, ms, wait, deadline, grace, patience, how long, duration,
    delay, period, time limit, time allowed, give up, giving up, window, budget, threshold, attempts, retries, time,
    allowed, how many seconds, hours, limit in seconds, give, polls, tries, max wait
  load: >
    batch, chunk, page size, rows per, per batch, per transaction, per statement, at once, at time, concurrency,
    concurrent, parallel, parallelism, simultaneous, thread, workers, rate, per second, bulk, slice, in flight,
    processes, fan out, forks, together, how many, each pass, each update, each request, each statement,
    each transaction, per iteration, each iteration, per commit, each commit, before committing, per step, per round,
    each round, per run, per pass, per query, each query, one update, one statement, one transaction, one request,
    one go, one insert, one pass, one call, per call, per insert, per update, per request, page, stride, outstanding,
    without waiting, qps, rps, jobs, side by side, same time, fetch size, prefetch
  memory: >
    memory, mem, ram, heap, xmx, mib, mb, gib, gb, megabytes, gigabytes, old space, rss, work mem, maxram, working set
  size: size, limit, max, maximum, cap, ceiling, most, largest, bytes, kb, mb, mib, gb, gib, number, count, how many
  migrating: migrate, migration, ddl, sql, statement, query, schema, alter, database, db, lock, backfill, index
  deploying: >
    deploy, deployment, rollout, roll out, boot, start, startup, ready, readiness, healthy, health, probe, liveness,
    pod, container, task, instance, revision, release, helm, service, come up, listen, bind, launch, stable, warm, jvm,
    app, fresh, first, initial, hook, grace, serving, answer, respond, site, function, machine, allocation, dyno, unit

  # Steps that belong after the deploy, when no kind says where they go
  follow_up: purge, invalidate, flush, clear, bust, warm, prime, reload, restart, recycle, evict, switch, promote
  # A step that is described like this is never added, whether or not it needs approval
  destructive: >
    drop database, drop every table, drop all tables, every table and, wipe database, reset database, delete database,
    recreate database, truncate every, truncate all, delete all data, delete everything, destroy everything,
    factory reset, replace database, restore database, restore backup, restore last, terraform destroy,
    delete namespace, drop all objects, drop schema, drops every, flyway clean, migrate fresh, migrate reset, db reset,
    flushall, destroy app, destroy stack, delete stack, delete cluster, destroy every
  # Sharing one of these with an error means nothing
  commonplace: >
    about, after, again, against, all, already, also, and, any, app, application, are, back, because, been, before,
    being, but, can, cannot, caused, change, check, code, command, complete, could, create, current, data, default,
    deploy, deployment, did, does, done, down, during, each, error, every, exception, exist, exit, fail, failure, false,
    fatal, file, finish, first, for, found, from, get, had, has, have, healthz, how, http, https, info, into, just, keep,
    last, level, line, make, many, may, message, migrate, migration, more, most, msg, must, name, need, new, next, none,
    not, now, null, number, off, once, one, only, other, out, over, per, please, prod, production, ready, release,
    request, return, revision, run, same, second, see, server, service, set, should, some, staging, start, status, step,
    still, succeed, such, take, temporarily, than, that, them, then, there, these, they, this, those, through, time,
    too, true, try, two, type, under, until, update, use, value, version, via, wait, warn, warning, was, were, what,
    when, where, setting, whether, which, while, who, will, with, within, without, would, yet, you, your, com, org, internal

# A step about one of these systems is doubted, unless the failure or the remedy speaks of that system too.
systems:
  search: search, elasticsearch, opensearch, solr, meilisearch, algolia, typesense, lucene, searchkick
  cdn: cdn, cloudfront, fastly, cloudflare, akamai, varnish, edge, front door, bunny, x cache
  monitoring: >
    grafana, datadog, pagerduty, opsgenie, alertmanager, sentry, new relic, honeycomb, alert, pager, paging,
    statuspage, status page, monitor, on call, source map, sourcemap, uptime, synthetic
  messages: slack, email, e mail, newsletter, announce, changelog, release notes, jira, sms, chat, tweet, wiki
  documents: docs, documentation, sitemap, pdf, thumbnail, screenshot, storybook, robots
  kafka: kafka, topic, redpanda, msk, broker
  redis: redis, valkey, elasticache, memcached, memcache
  dns: dns, route53, cname, octodns, dnscontrol, zone file, nxdomain, resolve host, no such host, getaddrinfo, nameserver, enotfound
  certificates: tls, ssl, certificate, cert, x509, acme, certbot, pkix, truststore
  translations: translation, locale, i18n, gettext, language
  trials: test account, test user, demo, sample data, load test, e2e, playwright, cypress, lighthouse
  code_generation: typescript, openapi, swagger, codegen
  version_control: git tag, tags commit, tags git, github release, pull request
  geography: geoip, maxmind, geolite
