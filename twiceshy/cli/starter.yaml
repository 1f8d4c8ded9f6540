# yaml-language-server: $schema=twiceshy.schema.json
version: 1

# The brain is Claude if ANTHROPIC_API_KEY is set, else a set of rules that needs no model.
brain: {kind: auto}

# After this many failed trials, a person is asked.
trials: {max: 4, backoff: {first: 10s, factor: 2, max: 5m}}

# The bot token comes from SLACK_BOT_TOKEN. Without Slack, summaries are printed.
# slack: {channel: "#deploys"}

playbooks:
  billing:
    version: 1                    # raise it to retire all that has been learned
    about: Invoice API and its queue workers
    environments:
      staging: {url: "http://127.0.0.1:8100"}

    # The runbook: the required steps, in their usual order. Lessons may reorder it and add to it.
    plan: [migrate, deploy]

    # Commands are argument lists. They run without a shell, in this folder, and read secrets from the environment.
    # For tools such as Django, Rails, Docker or Helm, a preset supplies them, as in `migrate: {use: alembic}`.
    migrate:
      run: [./ops, migrate, "{revision}"]
      current: [./ops, schema]    # prints the state; its value before the step is {previous}
      # It has no `undo`, so it stays applied after a failure. A downgrade would destroy the rows written meanwhile.
    deploy:
      run: [./ops, deploy, "{revision}"]
      current: [./ops, revision]
      undo: [./ops, deploy, "{previous}"]

    # Read after a failure, before the undo. Good logs make good lessons.
    logs: [./ops, logs]

    # Always runs last. Checking for {revision} keeps the old revision from passing it.
    smoke:
      within: 120s
      checks:
        - {get: /healthz, contains: "{revision}"}

    # A ticket's feature flags. Those that match may_set are set, and the rest are waited for.
    # flags: {provider: http, url: "{url}/admin/flags", may_set: ["invoices_*"], timeout: 10m}

    # What else the agent may use after a failure. It chooses by `about`, so say what each does and when it helps.
    # steps:
    #   pause_workers:
    #     about: Stops the queue consumers, which hold long locks on the invoices table
    #     run: [./ops, pause]
    #     undo: [./ops, resume]
    #     temporary: true         # undone before the smoke test, too
    #   backfill_done:
    #     about: Succeeds once the background backfill has finished
    #     until: [./ops, backfill-done]

    # Values that it may tune. Use one in a command as "{boot_timeout}".
    # params:
    #   boot_timeout: {about: Seconds to wait for the new revision to start, default: 30, min: 10, max: 300}

    # Facts let opposite lessons stand side by side, each for its own kind of release.
    # facts:
    #   migration: [./ops, migration-kind, "{revision}"]
