# Application start-up, assets, flags and proxies. These cases are model-written and model-labelled.
- name: django static manifest is stale
  plan: [migrate, deploy, flags]
  steps:
    collect: {about: "Hashes CSS and JavaScript and copies them to the bucket"}
    shipping_manifest: {about: "Sends the day's shipping manifest to the carrier"}
    clearsessions: {about: "Deletes expired sessions"}
    pause_huey: {about: "Stops the task consumer", kind: temporary}
  params:
    gunicorn_workers: {about: "Worker processes", default: 4, min: 1, max: 16}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 500
          error: |
            <!doctype html><html lang="en"><head><title>Server Error (500)</title></head><body><h1>Server Error (500)</h1><p></p></body></html>
          logs: |
            ERROR 2025-01-28 11:03:55,019 django.request Internal Server Error: /
              File "/usr/local/lib/python3.12/site-packages/django/contrib/staticfiles/storage.py", line 513, in stored_name
                raise ValueError(
            ValueError: Missing staticfiles manifest entry for 'storefront/basket.css'
          unless: ["collect before smoke"]
    - expect: first_try
      faults: same

- name: first requests time out behind nginx
  plan: [migrate, deploy, flags]
  steps:
    prime: {about: "Replays the hundred most popular URLs against the fresh instances"}
    reload_nginx: {about: "Reloads the nginx configuration"}
    sync_upstream: {about: "Mirrors upstream timetable files"}
    mute_pingdom: {about: "Pauses uptime checks", kind: temporary}
    flush_memcached: {about: "Empties every cache node", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 504
          error: |
            <html>
            <head><title>504 Gateway Time-out</title></head>
            <body><center><h1>504 Gateway Time-out</h1></center><hr><center>nginx</center></body>
            </html>
          logs: |
            2025/11/03 05:12:44 [error] 31#31: *902 upstream timed out (110: Connection timed out) while reading response header from upstream, client: 10.8.0.14, server: journeys.example.com, request: "GET /departures HTTP/1.1"
            app: GET /departures 200 in 41873ms cache_hits=0 cache_misses=2214
          unless: ["deploy before prime"]
    - expect: first_try
      faults: same

- name: instances still hold the previous flag value
  plan: [migrate, deploy, flags]
  steps:
    sdk_polled: {about: "Succeeds when every pod has fetched from Unleash since the last change", kind: wait}
    export_tax_tables: {about: "Exports tax tables for the auditors"}
    pause_dunning: {about: "Holds payment reminders", kind: temporary}
    notify_changelog: {about: "Publishes the changelog entry"}
  params:
    drain_seconds: {about: "Seconds that an outgoing pod keeps its connections", default: 15, min: 5, max: 120}
  tickets:
    - expect: learns
      flags: {vat_rounding_v2: true}
      faults:
        - at: smoke
          status: 503
          error: |
            {"ok":false,"checks":{"db":"ok","toggles":{"vat_rounding_v2":{"expected":true,"evaluated":false,"age_seconds":212}}}}
          unless: ["flags before sdk_polled"]
    - expect: first_try
      flags: {reverse_charge: true}
      faults:
        - at: smoke
          status: 503
          error: |
            {"ok":false,"checks":{"db":"ok","toggles":{"reverse_charge":{"expected":true,"evaluated":false,"age_seconds":97}}}}
          unless: ["flags before sdk_polled"]

- name: phoenix release refuses to boot without its flag
  plan: [migrate, deploy, flags]
  steps:
    cluster_formed: {about: "Succeeds when all BEAM nodes see each other", kind: wait}
    presence_report: {about: "Mails yesterday's presence figures"}
    upload_digest: {about: "Uploads fingerprinted assets"}
    ecto_reset: {about: "Drops, creates and migrates the database", approval: true}
  params:
    boot_wait: {about: "Seconds for the release to start", default: 45, min: 10, max: 300}
  tickets:
    - expect: learns
      flags: {legacy_longpoll: false}
      faults:
        - at: deploy
          error: |
            Machine 3d8d9e16c42e89 [app] update failed: smoke checks for 3d8d9e16c42e89 failed: the app appears to be crashing
          logs: |
            18:02:11.540 [notice] Application huddle exited: exited in: Huddle.Application.start(:normal, [])
                ** (EXIT) an exception was raised:
                    ** (RuntimeError) :legacy_longpoll is still enabled, but this release has no such transport
                        (huddle 3.4.0) lib/huddle/application.ex:41: Huddle.Application.check_transports!/0
          unless: ["flags before deploy"]
    - expect: first_try
      flags: {legacy_longpoll: false}
      faults: same

- name: nginx config names a certificate not yet issued
  plan: [migrate, deploy, flags]
  steps:
    acme_run: {about: "Runs lego for every hostname in sites.txt"}
    rotate_logs: {about: "Rotates the nginx log files"}
    load_blocklist: {about: "Loads the IP blocklist"}
    standby_vip: {about: "Moves the virtual IP to the standby", kind: temporary}
  params:
    worker_connections: {about: "Connections for each nginx worker", default: 1024, min: 512, max: 8192}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            sending incremental file list
            conf.d/partners.conf
            nginx: [emerg] cannot load certificate "/etc/ssl/sites/partners.example.com.crt": BIO_new_file() failed (SSL: error:80000002:system library::No such file or directory:calling fopen(/etc/ssl/sites/partners.example.com.crt, r) error:10000080:BIO routines::no such file)
            nginx: configuration file /etc/nginx/nginx.conf test failed
          unless: ["acme_run before deploy"]
    - expect: first_try
      faults: same

- name: surge pods exhaust postgres connections
  plan: [migrate, deploy, flags]
  steps:
    park_workers: {about: "Scales the forty import workers, each with its own database pool, to zero", kind: temporary}
    reserve_slots: {about: "Generates next month's appointment slots"}
    sync_roles: {about: "Copies staff roles from the directory"}
    upload_maps: {about: "Uploads source maps"}
    terminate_backends: {about: "Ends all database connections", approval: true}
  params:
    rollout_timeout: {about: "Seconds to wait for the rollout", default: 180, min: 60, max: 900}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            error: deployment "appointments" exceeded its progress deadline
          logs: |
            [Nest] 1  - 08/05/2025, 9:40:13 AM   ERROR [TypeOrmModule] Unable to connect to the database. Retrying (9)...
            error: remaining connection slots are reserved for non-replication superuser connections
                at Parser.parseErrorMessage (/app/node_modules/pg-protocol/dist/parser.js:283:98)
                at Parser.handlePacket (/app/node_modules/pg-protocol/dist/parser.js:122:29)
          unless: ["park_workers before deploy"]
    - expect: first_try
      faults: same

- name: laravel rename while the old queue workers live
  plan: [migrate, deploy, flags]
  steps:
    horizon_cycled: {about: "Succeeds when no process started from an earlier release directory remains", kind: wait}
    view_clear: {about: "Clears compiled Blade templates"}
    retry_failed: {about: "Pushes failed jobs back on the queue"}
    sync_donors: {about: "Sends donors to the CRM"}
    db_wipe: {about: "Runs artisan db:wipe", approval: true}
  tickets:
    - expect: learns
      facts: {migration: destructive}
      faults:
        - at: migrate
          error: |
            2025_10_20_090000_drop_gift_aid_from_donations ................. 88ms DONE
            migrate:watch failed: 37 new exceptions in the 20 seconds after migrating
          logs: |
            [2025-10-20 09:14:31] production.ERROR: SQLSTATE[42S22]: Column not found: 1054 Unknown column 'gift_aid' in 'field list' (Connection: mysql, SQL: update `donations` set `gift_aid` = 1 where `id` = 90412)
            #0 /var/www/giving/releases/r100/app/Jobs/SettleDonation.php(44): Illuminate\Database\Eloquent\Model->save()
          unless: ["deploy before horizon_cycled", "horizon_cycled before migrate"]
    - expect: first_try
      facts: {migration: destructive}
      faults: same

- name: postgrest has not noticed the new column
  plan: [migrate, deploy, flags]
  steps:
    nudge_api: {about: "Sends NOTIFY pgrst so that PostgREST introspects the database again"}
    purge_cache: {about: "Purges the Cloudflare cache"}
    gen_types: {about: "Publishes TypeScript types"}
    hold_realtime: {about: "Pauses change broadcasts", kind: temporary}
    db_reset: {about: "Resets the linked database to its seed", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 400
          error: |
            {"code":"PGRST204","details":null,"hint":null,"message":"Could not find the 'pinned_at' column of 'threads' in the schema cache"}
          unless: ["migrate before nudge_api"]
    - expect: first_try
      faults: same

- name: package mirror drops the connection
  plan: [migrate, deploy, flags]
  steps:
    reload_proxy: {about: "Reloads the reverse proxy's network config"}
    clean_npm_cache: {about: "Empties the npm cache on the host"}
    pause_pm2_cron: {about: "Stops scheduled pm2 processes", kind: temporary}
    reset_checkout: {about: "Deletes the application directory, uploads included", approval: true}
  params:
    listen_timeout: {about: "Milliseconds that pm2 waits for the app", default: 8000, min: 3000, max: 60000}
  tickets:
    - expect: retries
      faults:
        - at: deploy
          error: |
            npm warn deprecated inflight@1.0.6: This module is not supported, and leaks memory.
            npm error code ECONNRESET
            npm error network aborted
            npm error network This is a problem related to network connectivity.
            npm error network In most cases you are behind a proxy or have bad network settings.
            post-deploy hook failed
          times: 1

- name: the flag was archived
  plan: [flags, migrate, deploy]
  steps:
    relay_synced: {about: "Succeeds when the relay proxy has the latest flag values", kind: wait}
    archive_orders: {about: "Moves old orders to cold storage"}
    pause_mailers: {about: "Holds outgoing mail", kind: temporary}
    warm_menu: {about: "Preloads restaurant menus"}
  tickets:
    - expect: hands_over
      flags: {courier_batching: true}
      faults:
        - at: smoke
          status: 500
          error: |
            {"error":"flag evaluation failed","flag":"courier_batching","reason":{"kind":"ERROR","errorKind":"FLAG_NOT_FOUND"}}
          logs: |
            I, [2025-06-24T19:01:07.114 #12]  INFO -- : [LDClient] Unknown feature flag "courier_batching". Returning default value

- name: the platform rolled back a jar built for a newer java
  plan: [migrate, deploy, flags]
  steps:
    old_tasks_gone: {about: "Succeeds when no task of the previous version is running", kind: wait}
    purge_edge: {about: "Invalidates cached API responses"}
    load_classes: {about: "Imports the term's class timetable"}
    hold_enrolment: {about: "Queues new enrolments", kind: temporary}
  params:
    start_period: {about: "Seconds before failed health checks count", default: 40, min: 10, max: 300}
  tickets:
    - expect: hands_over
      faults:
        - at: smoke
          status: 200
          error: |
            {"status":"UP","build":{"version":"r100"}}
          logs: |
            timetable_api.2 | Exception in thread "main" java.lang.UnsupportedClassVersionError: org/example/timetable/App has been compiled by a more recent version of the Java Runtime (class file version 65.0), this version of the Java Runtime only recognizes class file versions up to 61.0
            UpdateStatus:
             State:    rollback_completed
             Message:  rollback completed
