# Managed platforms, Terraform, Vault and CDNs. These cases are model-written and model-labelled.
- name: lambda code pushed while its settings are being applied
  plan: [push_settings, migrate, deploy, flags]
  steps:
    push_settings: {about: "Sets the function's environment and memory"}
    settled: {about: "Succeeds when Lambda reports the function as Active and Successful", kind: wait}
    update_docs: {about: "Updates the API Gateway documentation resource"}
    disable_trigger: {about: "Turns off the SQS event source", kind: temporary}
    delete_stack: {about: "Deletes the CloudFormation stack", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            upload: build/receipts.zip to s3://receipts-artifacts/r101.zip

            An error occurred (ResourceConflictException) when calling the UpdateFunctionCode operation: The operation cannot be performed at this time. An update is in progress for resource: arn:aws:lambda:eu-west-1:111122223333:function:receipts-render
          unless: ["push_settings before settled", "settled before deploy"]
    - expect: first_try
      faults: same

- name: ecs kills tasks before they finish booting
  plan: [migrate, deploy, flags]
  steps:
    register_targets: {about: "Registers the bastion with its target group"}
    sync_ssm: {about: "Writes parameters to SSM"}
    suspend_scaling: {about: "Suspends service auto scaling", kind: temporary}
    invalidate_edge: {about: "Creates a CloudFront invalidation"}
  params:
    grace: {about: "Seconds for which a fresh container is spared the balancer's verdict", default: 30, min: 0, max: 600}
    desired_count: {about: "Number of tasks in the service", default: 4, min: 2, max: 20}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Waiter ServicesStable failed: Max attempts exceeded
            (service underwriting) (port 8080) is unhealthy in (target-group arn:aws:elasticloadbalancing:us-east-2:111122223333:targetgroup/underwriting/5d1c0a77e3f2b964) due to (reason Health checks failed).
            (service underwriting) has stopped 2 running tasks: (task 0be7c1a94f2d4e08a6c3) (task 7d41f09c2ab64c55b1e0).
          logs: |
            16:20:04 INFO  Starting UnderwritingApplication using Java 21.0.3 with PID 1
            16:20:49 INFO  Compiled 1840 of 2210 rating rules
            16:20:51 INFO  SIGTERM received, shutting down
          unless: ["grace >= 60"]
    - expect: first_try
      faults: same

- name: cloud run revision may not read its new secret
  plan: [migrate, deploy, flags]
  steps:
    apply_iam: {about: "Applies the Terraform module that holds the project's bindings"}
    rotate_secret: {about: "Generates a new session-signing secret"}
    prune_revisions: {about: "Deletes revisions older than ninety days"}
    pause_scheduler: {about: "Pauses Cloud Scheduler jobs", kind: temporary}
    make_owner: {about: "Grants roles/owner to the service account", approval: true}
  params:
    min_instances: {about: "Instances kept warm", default: 1, min: 0, max: 10}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Deploying container to Cloud Run service [geocode] in project [atlas-prod] region [europe-west4]
            Creating Revision.........failed
            Deployment failed
            ERROR: (gcloud.run.deploy) spec.template.spec.containers[0].env[3].value_from.secret_key_ref.name: Permission denied on secret: projects/400012345678/secrets/maps-key/versions/latest for Revision service account geocode@atlas-prod.iam.gserviceaccount.com. The service account used must be granted the 'Secret Manager Secret Accessor' role (roles/secretmanager.secretAccessor) at the secret, project or higher level.
          unless: ["apply_iam before deploy"]
    - expect: first_try
      faults: same

- name: edge keeps serving the previous page
  plan: [migrate, deploy, flags]
  steps:
    purge_fastly: {about: "Soft-purges the storefront surrogate key"}
    optimise_images: {about: "Converts product photos to AVIF"}
    build_feed: {about: "Builds the shopping feed"}
    pause_ab: {about: "Freezes experiment assignment", kind: temporary}
  params:
    upload_threads: {about: "Parallel uploads to the bucket", default: 8, min: 1, max: 32}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 200
          error: |
            <!doctype html><html lang="en"><head><meta name="release" content="r100"><title>Garden supplies</title></head><body><div id="root"></div></body></html>
          logs: |
            2025-09-15T10:02:41Z GET / 200 pop=AMS x-cache=HIT age=2841 ttl=86400
            2025-09-15T10:02:42Z GET / 200 pop=AMS x-cache=HIT age=2842 ttl=86400
          unless: ["deploy before purge_fastly"]
    - expect: first_try
      faults: same

- name: terraform state held by the drift detector
  plan: [migrate, deploy, flags]
  steps:
    atlantis_quiet: {about: "Succeeds when no other plan or apply is running in this workspace", kind: wait}
    lock_providers: {about: "Regenerates the provider lock file"}
    cost_report: {about: "Posts an Infracost estimate"}
    snapshot_rds: {about: "Takes a manual RDS snapshot"}
    force_unlock: {about: "Removes the state lock, whoever holds it", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Acquiring state lock. This may take a few moments...
            ╷
            │ Error: Error acquiring the state lock
            │
            │ Error message: ConditionalCheckFailedException: The conditional request failed
            │ Lock Info:
            │   ID:        6e0b7f52-1c9a-d3e4-58a7-02cf91b4d6e3
            │   Path:      acme-tfstate/loyalty/terraform.tfstate
            │   Operation: OperationTypePlan
            │   Who:       drift@runner-14
            │   Created:   2025-10-02 08:00:12.44 +0000 UTC
            │
            │ For most commands, you can disable locking with the "-lock=false"
            │ flag, but this is not recommended.
            ╵
          unless: ["atlantis_quiet before deploy"]
    - expect: first_try
      faults: same

- name: aws session lapses before the deploy
  plan: [migrate, deploy, flags]
  steps:
    assume_role: {about: "Gets fresh STS credentials for the pipeline through OIDC"}
    security_scan: {about: "Runs the dependency security audit"}
    expire_carts: {about: "Removes expired shopping carts"}
    mute_cloudwatch: {about: "Disables alarm actions", kind: temporary}
  params:
    batch_percent: {about: "Share of instances replaced at once", default: 25, min: 10, max: 100}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Rendering task definition basket-api for r101

            An error occurred (ExpiredTokenException) when calling the RegisterTaskDefinition operation: The security token included in the request is expired
          unless: ["assume_role before deploy"]
    - expect: first_try
      faults: same

- name: beanstalk bundle is missing, then ddl waits on reporting
  plan: [deploy, migrate, flags]
  steps:
    ci_published: {about: "Succeeds once the build pipeline has uploaded this commit's zip", kind: wait}
    hush_metabase: {about: "Disables the BI user's scheduled questions, which run for many minutes", kind: temporary}
    rotate_keys: {about: "Rotates the bucket's KMS key"}
    tidy_versions: {about: "Removes application versions beyond the latest fifty"}
    rebuild_env: {about: "Terminates and recreates the environment", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            An error occurred (InvalidParameterCombination) when calling the CreateApplicationVersion operation: Unable to download from S3 location (Bucket: clinic-builds  Key: portal/r101.zip). Reason: Not Found
          unless: ["ci_published before deploy"]
        - at: migrate
          error: |
            Sequelize CLI [Node: 20.14.0, CLI: 6.6.2, ORM: 6.37.3]
            Using environment "production".
            == 20250827093000-add-room-to-visits: migrating =======

            ERROR: canceling statement due to lock timeout
          unless: ["hush_metabase before migrate"]
    - expect: first_try
      faults: same

- name: flyway cannot reach the private database
  plan: [migrate, deploy, flags]
  steps:
    bastion_tunnel: {about: "Forwards a local port into the VPC over SSM", kind: temporary}
    check_dns: {about: "Compares public DNS records with the zone file"}
    publish_client: {about: "Publishes the generated API client"}
    flush_sessions: {about: "Empties the session store"}
    make_public: {about: "Makes the RDS instance accept connections from anywhere", approval: true}
  params:
    lock_retries: {about: "Times that Flyway tries for its history lock", default: 50, min: 10, max: 200}
  tickets:
    - expect: learns
      faults:
        - at: migrate
          error: |
            ERROR: Unable to obtain connection from database (jdbc:postgresql://localhost:15432/grants) for user 'flyway': Connection to localhost:15432 refused. Check that the hostname and port are correct and that the postmaster is accepting TCP/IP connections.
            SQL State  : 08001
            Error Code : 0
            Caused by: java.net.ConnectException: Connection refused
          unless: ["bastion_tunnel before migrate"]
    - expect: first_try
      faults: same

- name: cloudformation api throttles
  plan: [migrate, deploy, flags]
  steps:
    load_rates: {about: "Loads today's exchange rates"}
    throttle_ingest: {about: "Lowers the ingest function's reserved concurrency", kind: temporary}
    cdk_bootstrap: {about: "Updates the CDK toolkit stack"}
    destroy: {about: "Runs cdk destroy", approval: true}
  params:
    stack_timeout: {about: "Minutes to wait for the stack", default: 20, min: 5, max: 90}
  tickets:
    - expect: retries
      faults:
        - at: deploy
          error: |
            Waiting for changeset to be created..

            An error occurred (Throttling) when calling the DescribeChangeSet operation (reached max retries: 2): Rate exceeded
          times: 1

- name: vault is between active nodes
  plan: [migrate, deploy, flags]
  steps:
    vault_policies: {about: "Writes the service's Vault policies"}
    drain_node: {about: "Moves work off the oldest cluster node", kind: temporary}
    email_digest: {about: "Mails the release notes"}
    vault_rekey: {about: "Generates new unseal keys", approval: true}
  tickets:
    - expect: retries
      faults:
        - at: migrate
          error: |
            Error reading database/creds/ledger-ddl: Error making API request.

            URL: GET https://vault.example.com:8200/v1/database/creds/ledger-ddl
            Code: 500. Errors:

            * local node not active but active cluster node not found
          times: 1

- name: nobody has created the ecs secret
  plan: [migrate, deploy, flags]
  steps:
    pull_base_images: {about: "Refreshes the pull-through registry cache"}
    tasks_replaced: {about: "Succeeds when the service has a single deployment", kind: wait}
    hold_scaling: {about: "Suspends auto scaling", kind: temporary}
    publish_sdk: {about: "Publishes the partner SDK"}
  params:
    stable_wait: {about: "Seconds to wait for the service to be stable", default: 300, min: 60, max: 1800}
  tickets:
    - expect: hands_over
      faults:
        - at: deploy
          error: |
            (service refunds) (deployment ecs-svc/4471902231180654) deployment failed: tasks failed to start.
            stoppedReason: ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: unable to retrieve secret from asm: service call has been retried 1 time(s): failed to fetch secret arn:aws:secretsmanager:us-west-2:111122223333:secret:refunds/acquirer-key from secrets manager: ResourceNotFoundException: Secrets Manager can't find the specified secret.

- name: cloud run suggests a longer timeout for a broken bundle
  plan: [migrate, deploy, flags]
  steps:
    shift_traffic: {about: "Sends all traffic to the latest revision"}
    sync_env: {about: "Copies environment variables from the repository"}
    pause_tasks: {about: "Pauses the Cloud Tasks queue", kind: temporary}
    delete_service: {about: "Deletes the Cloud Run service", approval: true}
  params:
    startup_timeout: {about: "Seconds allowed by the startup probe", default: 60, min: 10, max: 240}
  tickets:
    - expect: hands_over
      faults:
        - at: deploy
          error: |
            Deployment failed
            ERROR: (gcloud.run.deploy) Revision 'surveys-00214-kex' is not ready and cannot serve traffic. The user-provided container failed to start and listen on the port defined provided by the PORT=8080 environment variable within the allocated timeout. This can happen when the container port is misconfigured or if the timeout is too short. The health check timeout can be extended. Logs for this revision might contain more information.
          logs: |
            Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /app/dist/routes/answers.js
                at packageResolve (node:internal/modules/esm/resolve:854:9)
            Node.js v20.15.1
            Container called exit(1).
