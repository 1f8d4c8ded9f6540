version: 1
playbooks:
  billing:
    about: Invoice reports, with a folder for each release
    environments:
      staging: {vars: {database: staging.db}}
    migrate:
      use: rails
      folder: "releases/{revision}"
      env: {DATABASE_URL: "sqlite3:../../{database}"}
    deploy:
      run: [ln, -sfn, "{revision}", releases/live]
      current: [readlink, releases/live]
      undo: [ln, -sfn, "{previous}", releases/live]
    smoke:
      within: 5s
      samples: 1
      checks:
        - {run: [ruby, releases/live/report.rb, "{database}"], contains: "{revision}"}
