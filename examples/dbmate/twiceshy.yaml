version: 1
playbooks:
  billing:
    about: Invoice reports, with a folder for each release
    environments:
      staging: {vars: {database: staging.db}}
    migrate:
      use: dbmate
      folder: "releases/{revision}"
      env: {DATABASE_URL: "sqlite:../../{database}"}
    deploy:
      run: [ln, -sfn, "{revision}", releases/live]
      current: [readlink, releases/live]
      undo: [ln, -sfn, "{previous}", releases/live]
    smoke:
      within: 5s
      samples: 1
      checks:
        - {run: [python3, releases/live/report.py, "{database}"], contains: "{revision}"}
