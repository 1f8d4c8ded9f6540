version: 1
playbooks:
  shop:
    about: A Django project that runs from its checkout, with a Git tag for each release
    environments:
      staging: {}
    migrate:
      use: django
      git: "{revision}"           # the checkout is still at the old release when its migrations are needed
    deploy:
      run: [git, switch, --detach, "{revision}"]
      current: [git, describe, --tags]
      undo: [git, switch, --detach, "{previous}"]
    smoke:
      within: 30s
      samples: 0
      checks:
        - {run: [git, describe, --tags], contains: "{revision}"}
        - {run: [python3, manage.py, dumpdata, shop]}
