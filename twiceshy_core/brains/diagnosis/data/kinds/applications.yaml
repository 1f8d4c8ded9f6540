# The application itself: its build, its caches, and what answers for it. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

old_revision_answers:
  means: The previous revision still answers.
  clarity: 2
  tools: twiceshy, version checks in applications, Next.js
  checked: Next.js (quoted in public)
  shapes: [old_revision]
  hints: "old version, previous version, old revision, previous revision"
  patterns: |
    mixed (versions|revisions)|version skew|old (pods|instances|tasks) .*still (serv|answer)|served by (the )?(old|previous)
    failed to find server action|older or newer deployment|(expected|want\w*) (revision|version|build|commit|sha) .*(got|saw|found|but)
  steps:
    - {does: "wait, until, drain", to: $old_instances, after: deploy}
    - does: switch, shift, swap, flip, promote, point, route, move, cut over, send, repoint, activate, exchange, give, direct, assign, make, update, mark, finalize, complete
      to: traffic, alias, slot, symlink, green, load balancer, listener, selector, weight, canary, live, target group, requests, new revision, idle colour, idle color
      after: deploy
    - {does: "$restart, load", to: "octane, roadrunner, frankenphp, swoole, uvicorn, tomcat, app pool, application pool, supervisor, workers, code, fpm, php, unicorn, puma, gunicorn, uwsgi, passenger, pm2, app server, web server, process, new code, upstream", sure: "opcache, bytecode, restart.txt", after: deploy}
    - {does: "$kill, $remove", to: "old pods, old instances, old tasks, old containers, previous revision, old revision, previous release, outgoing", after: deploy}
    - {does: $invalidate, to: "$cdn, proxy cache, page cache, response cache, surrogate, distribution", after: deploy, weak: true}

platform_rolled_back:
  means: The platform itself rolled the new revision back.
  clarity: 2
  tools: ECS, Argo Rollouts, Nomad, Docker Swarm, Flagger
  checked: ECS (quoted in public)
  rules_out: [old_revision_answers]
  patterns: |
    circuit breaker.*(roll|trigger)|rolling back to|rolled back to|auto-?revert|rolloutaborted|rollback completed

stale_edge_cache:
  means: A cache in front of the service still serves the previous release's responses.
  tools: CloudFront, Fastly, Cloudflare, Varnish, nginx, webpack
  checked: CloudFront (quoted in public)
  hints: "cdn, cloudfront, fastly, cloudflare, varnish, edge"
  patterns: |
    cache(-status)?\W{1,4}(tcp_)?(hit(?!s|\W?(rate|ratio))|stale)|hit from cloudfront|\bage\W{1,4}\d{2,}|x-varnish|served from (the )?(edge|cache)|(cached|stale) (copy|response|page|html|index)
    chunkloaderror|loading (css )?chunk .*failed|dynamically imported module|failed to find a valid digest
  steps:
    - {does: $invalidate, to: "$cdn, proxy cache, page cache, response cache, pop, distribution, surrogate, cached page, html, nginx cache, reverse proxy, isr, prerendered, cache tag, zone", after: deploy}

assets_missing:
  means: The static assets of this revision have not been built or published.
  tools: Rails, Django, Laravel, Vite, webpack, Next.js, Phoenix
  checked: Django (quoted in public)
  rules_out: [crash, artifact_missing, config_missing, slow_start]
  hints: "asset, static, stylesheet, css, manifest, bundle"
  patterns: |
    asset.* (not present|not precompiled|not found|missing|404)|assetnot|missingasset|missing staticfiles manifest|missingentryerror|collectstatic
    (vite|mix|webpack\w*|static|asset) manifest|manifest\.json|can't find .* in .*manifest|could not find a production build|chunkloaderror
    \.(js|css)\b.*\b(404|403|not found)|\b404\b.*\.(js|css)\b
    static (file|content).*(not found|missing|not deployed)|unable to retrieve deployment version|offlinegenerationerror|unable to locate file in (vite|mix)|entrypoints\.json
  steps:
    - {does: "$supply, $rebuild, collect, gather", to: $assets, sure: "collectstatic, precompile", never: "invalidate, purge, prune, delete"}

stale_cached_objects:
  means: The cache holds objects that the previous revision wrote, and the new one cannot read them.
  tools: Java, Python pickle, Ruby Marshal, PHP, Jackson, Go
  checked: Java (quoted in public)
  rules_out: [crash, bad_build, slow_start]
  hints: "cache, redis, memcached"
  patterns: |
    invalidclassexception|serialversionuid|local class incompatible|unpickl|can't get attribute|undefined class/module|marshal data|marshal\.load|__php_incomplete_class
    dump format error|unserialize\(\)|(cannot|could not|failed to|unable to) deseriali[sz]e|serializationexception(?!: unknown magic)|pickle\.loads|struct size differs|wrongtype operation
    cache.*(decod|deseriali|unmarshal|incompatible|stale|old (format|shape)|version mismatch)|(decod|deseriali|unmarshal|stale|outdated).* cache
    (msgpack|gob|protobuf|kryo|unmarshal|decod|cannot be cast|classcast|unrecognized field|unknown (field|property)).*(redis|memcache|cache|session)|(redis|memcache|session).*(unmarshal|decod|deseriali|classcast|unrecognized field)
  steps:
    - {does: $invalidate, to: $caches, after: deploy}

stale_compiled_code:
  means: The server still uses code, routes or templates that were compiled for the previous revision.
  clarity: 2
  tools: PHP OPcache, Laravel, Symfony, Composer, Python, Prisma
  checked: Laravel (quoted in public)
  patterns: |
    opcache|bootstrap/cache|var/cache/|storage/framework|route \[.*not defined|target class .*does not exist|class "?\S+ not found|call to undefined (method|function)
    bad magic number|bootsnap|prisma generate|non-existent service|view \[.*not found
    generated/(code|metadata)|__pycache__|cached (container|routes?|config)|temporary asp\.net files|stale (bytecode|class)|too few arguments to function
    plugin does not exist|pluginnotfound|servicenotfoundexception
  steps:
    - does: $invalidate, $restart, $rebuild
      to: opcache, fpm, compiled, bytecode, autoload, autoloader, classmap, route cache, config cache, view cache, cached routes, framework, artisan, symfony, laravel, prisma, pyc, route, template, view
      sure: opcache, drush cr, cache rebuild, di compile, artisan optimize, dump autoload
      after: deploy

cold_start:
  means: The first requests failed because caches were still cold.
  tools: any application
  hints: "cache, slow, latency, loading"
  patterns: |
    \bcold\b|warm(ing|ed)?[ -]?up|not (yet )?(warm|primed|loaded|hydrated)|warming|cache.* (empty|miss|not ready|unpopulated)|hit[ _-]?(rate|ratio)(?!\W{1,4}(is )?([89]\d|100|0\.[89]))
    (still|is) (loading|compiling|hydrating)|first request|lazy[- ]?(load|init)|\bjit\b
    not in memory|\d of \d{1,9} .*(loaded|read|cached|compiled)|cache[ _]?miss|first[ _]byte timeout|compiling \S+ \.\.\.|cannot swap .*(ping|warm)|(thundering herd|stampede)
    \b0 (entries|keys|items cached)|(entries|keys)\W{1,3}0\b
  steps:
    - &warm
      does: fill, populate, load, replay, request, hit, fetch, send, touch, exercise, crawl, visit, compute, call, read, render, query, prefetch, curl, browse, play
      to: cache, popular, hot, top, busiest, common, most requested, traffic, pages, endpoints, urls, model, memory, jit, hottest, redis, memcached, buffers, weights, inference, most visited, best selling, most viewed, synthetic requests, sample requests, routes, sitemap
      sure: warm, warmup, prewarm, prime, preload, preheat, heat, precompute, hydrate, provisioned concurrency, paged in, pg_prewarm, precompile, warmer
      unless: [crash, crash_loop, bad_build]
      after: deploy

slow_answers:
  means: The new revision answers too slowly.
  clarity: 1
  at: [smoke]
  tools: any application
  patterns: |
    answered 504|timed? ?out|deadline exceeded|latency|too slow|\bp9[59]\b
  steps:
    - *warm
    - {sure: "analyze, planner statistics", after: migrate, weak: true}

metric_out_of_bounds:
  means: The release passed its smoke test, but a watched metric then left its limits.
  clarity: 1
  tools: twiceshy
  shapes: [metric]

overloaded:
  means: The service has too few instances or workers for its load.
  comes_and_goes: true
  clarity: 2
  tools: PHP-FPM, Apache, Passenger, Envoy, Cloud Run
  checked: PHP-FPM (quoted in public)
  patterns: |
    max_children|maxrequestworkers|queue (is )?full|overloaded|no available instance|upstream.*overflow|all workers (are )?busy|worker_connections|load shed
  params:
    - {move: up, does: "replica, instances, workers, threads, children, processes, concurrency, pods", never: $time}
  steps:
    - {does: $grow, to: "replica, instance, worker, pod, capacity"}

payload_too_large:
  means: A request or message is larger than a limit allows.
  tools: nginx, gRPC, Kafka, Express
  checked: nginx (quoted in public)
  patterns: |
    (entity|payload|body|message|record|request|header|content) ?(is |was )?too ?(large|big)|larger than max|too (large|big) (body|header)|answered 413
  params:
    - {move: up, does: $size, to: "body, payload, message, upload, request, header, buffer", never: "$time, batch"}
    - {move: down, does: $load}

dependencies_missing:
  means: The build lacks a module that it imports, or has one for another runtime.
  nature: person
  clarity: 2
  tools: Python, Node.js, Bundler, Composer, JVM
  checked: Python 3.11 (captured)
  rules_out: [slow_start, timed_out, old_revision_answers]
  patterns: |
    modulenotfounderror|importerror|no module named|cannot find (module|package)|err_module_not_found|gemnotfound|could not find .* in (locally|any of the sources)
    cannot load such file|vendor/autoload|noclassdeffound|classnotfoundexception|node_module_version|error while loading shared libraries
  steps:
    - does: install, reinstall, sync, vendor, fetch, rebuild, restore, download
      to: dependency, requirements, gem, node_modules, virtualenv, venv, lockfile, composer, npm, yarn, pnpm, pip, bundler, poetry, native
      sure: bundle install, npm ci, pip install, composer install
    - {does: "generate, regenerate, compile, dump", to: "stub, protobuf, grpc, codegen, prisma, autoloader, classmap, typescript"}

bad_build:
  means: The new revision is broken in a way that no order of steps can mend.
  nature: person
  clarity: 2
  tools: Python, Ruby, Node.js, JVM, Go, SQL servers, Kubernetes, nginx
  checked: Python 3.11 (captured)
  rules_out: [slow_start, timed_out, old_revision_answers]
  patterns: |
    syntax ?error|error in your sql syntax|indentationerror|nameerror|referenceerror|parse error|compilation (failed|error)|nosuchmethoderror
    unsupportedclassversion|segmentation fault|executable file not found|error converting yaml|unknown directive|error validating data

crash:
  means: The new revision crashes, so more time will not help.
  clarity: 2
  tools: Kubernetes, Go, JVM, Python, Ruby, Node.js, .NET
  checked: Python 3.11 (captured)
  rules_out: [slow_start, timed_out, still_starting, old_revision_answers]
  patterns: |
    panic: |nullpointerexception|nullreferenceexception|typeerror|attributeerror|keyerror|nomethoderror|zerodivision|panicked at|application failed to start

crash_loop:
  means: The new revision keeps exiting and being restarted.
  clarity: 2
  tools: Kubernetes, Docker
  checked: Kubernetes (quoted in public)
  rules_out: [still_starting, old_revision_answers]
  patterns: |
    crash[ -]?loop|back-off restarting failed container|restarting \([1-9]\d*\)

data_file_missing:
  means: A file that the new revision reads has not been put in place.
  clarity: 2
  tools: Linux, Python, Java, Node.js
  checked: Python 3.11 (captured)
  patterns: |
    filenotfound|nosuchfile|no such file or directory|\benoent\b|file .*(doesn't exist|does not exist|not found|is missing)
  steps:
    - does: $supply, link, symlink
      to: model, weights, checkpoint, dataset, data file, $geography, licence, license, shared directory, symlink
    - {does: "$supply, link, symlink"}

something_missing:
  means: The error says that something is missing or has not been prepared.
  clarity: 1
  tools: any application
  patterns: |
    not (yet )?(been )?(built|loaded|created|generated|registered|published|synced|installed|initiali[sz]ed|found)|missing|no such|unknown|does not exist|is empty
  steps:
    - {does: "$supply, $rebuild", to: missing}

upstream_not_ready:
  means: Another service does not have what the new revision needs from it.
  clarity: 2
  tools: gRPC, Apollo, Pact, Temporal, health checks in applications
  checked: gRPC (quoted in public)
  patterns: |
    unimplemented|unknown (method|service)|cannot query field|persisted ?query|can-i-deploy|no verified pact|unsupported (api|protocol) version
    (upstream|dependency|downstream).* (not ready|too old|version|unavailable)
  steps:
    - {does: "$supply, compose", to: "supergraph, subgraph, graphql, persisted, gateway, router, contract, upstream, descriptor, operation manifest", after: deploy}

translations_missing:
  means: The translations for this revision have not been compiled or fetched.
  tools: Rails, gettext, Java, FormatJS
  checked: Java (quoted in public)
  hints: "translation, locale, i18n"
  patterns: |
    translation missing|missing[ _]?(translation|message)|no translation|can't find bundle for|\.mo\b
  steps:
    - {does: "$supply, $rebuild", to: "$translations, catalog, catalogue, strings"}

proxy_has_old_address:
  means: The proxy still sends requests to where the previous revision was.
  clarity: 2
  at: [smoke]
  tools: nginx, HAProxy, Apache
  checked: nginx (quoted in public)
  patterns: |
    while connecting to upstream|no live upstreams|backend \S+ has no server|failed to make connection to backend
  steps:
    - {does: "$restart, update, point, rewrite, regenerate", to: "nginx, haproxy, proxy, upstream, caddy, traefik, apache, envoy", after: deploy}

left_in_maintenance:
  means: The service is still in maintenance mode.
  at: [smoke]
  tools: Laravel, Magento, WordPress, Nextcloud
  checked: WordPress (source)
  rules_out: [asks_for_a_retry, bad_gateway, failover]
  patterns: |
    (is|still) in maintenance|down for maintenance|unavailable for scheduled maintenance|maintenancemodeexception|maintenance\.(flag|html)
  steps:
    - {does: "leave, lift, end, exit, disable, remove, turn off, take out, out of", to: maintenance, sure: "artisan up, maintenance off", never: temporarily, after: deploy}

route_not_published:
  means: The gateway does not know a route of the new revision.
  clarity: 2
  at: [smoke]
  tools: API Gateway, Kong, Kubernetes ingress, Cloud Foundry
  checked: Kong (quoted in public)
  patterns: |
    missing authentication token|no route matched|default backend - 404|requested route .*does not exist|route_not_found
  steps:
    - {does: "$supply, map, redeploy", to: "gateway, route, ingress, kong, apim, virtual service, virtual host", after: deploy}
