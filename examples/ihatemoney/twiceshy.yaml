version: 1

# Short pauses, because someone is watching.
trials: {max: 3, backoff: {first: 2s}}

playbooks:
  ihatemoney:
    version: 1
    about: I Hate Money, a Flask application for shared budgets, installed from PyPI
    environments:
      sqlite:
        url: "http://127.0.0.1:8201"
        vars: {site: sqlite, database: state/sqlite/ihatemoney.db}
      postgres:
        url: "http://127.0.0.1:8202"
        vars: {site: postgres, database: $IHATEMONEY_POSTGRES_URL}
        rehearsal:                                # each release first runs beside the real one, on a copy of its data
          use: postgres
          steps: [install, downtime, migrate, deploy, smoke]
          url: "http://127.0.0.1:8203"
          vars: {site: rehearsal}
          # These commands are not a preset's, so they must show that the database they find is the copy.
          verify: [python3, ops.py, "{site}", marker, "{database}", "{revision}"]

    # Undo runs backwards, so `deploy` is undone while the schema is still new, and no release starts on a schema
    # newer than its own. Hence `deploy` only selects a release, and the end of `downtime` starts it:
    #
    #   forwards:   install, stop, upgrade the schema, select the new release, start, smoke test
    #   backwards:  stop, select the old release, downgrade the schema, start, smoke test
    plan: [install, downtime, migrate, deploy]

    steps:
      install:                                    # no undo: an installed release harms nothing
        about: Installs the release from PyPI into a virtual environment of its own
        run: [python3, ops.py, "{site}", install, "{revision}"]
        timeout: 10m
      downtime:
        about: Keeps the server stopped, then starts the selected release
        run: [python3, ops.py, "{site}", stop]
        undo: [python3, ops.py, "{site}", start, "{database}", "{url}"]
        temporary: true                           # ends before the smoke test, and is in force again for a rollback
        timeout: 1m

    # Start-up would migrate by itself, but then nothing would record which schema to go back to.
    migrate:
      about: Upgrades the database schema with the release's Alembic migrations
      run: [python3, ops.py, "{site}", upgrade, "{database}", "{revision}"]
      current: [python3, ops.py, "{site}", schema, "{database}"]
      # Only the new release knows how to take its migrations back.
      undo: [python3, ops.py, "{site}", downgrade, "{database}", "{revision}", "{previous}"]

    deploy:
      about: Selects the release that the server runs
      run: [python3, ops.py, "{site}", select, "{revision}"]
      current: [python3, ops.py, "{site}", selected]
      undo: [python3, ops.py, "{site}", select, "{previous}"]

    logs: [python3, ops.py, "{site}", logs]

    smoke:
      within: 20s                                 # start-up takes about 3 s
      samples: 3
      tolerate: 0
      checks:
        - {get: /version, contains: "{revision}"}
        - {get: /healthcheck}
        # The health check passes even without a database, so do what a user does.
        - {run: [python3, ops.py, "{site}", create-project, "{url}"]}
