playbooks:
  shop:
    environments:
      staging: {}
    flags:
      use: command  # here the flags are kept in an INI file for each environment, which `git config` can edit
      read: [git, config, --file, "{environment}.ini", --default, missing, "flag.{flag}.state"]
      enable: [git, config, --file, "{environment}.ini", "flag.{flag}.state", "on"]
      disable: [git, config, --file, "{environment}.ini", "flag.{flag}.state", "off"]
      may_set: ["checkout_*"]
    deploy:  # a stand-in for yours: the live revision is a line in a file
      run: [sh, -c, 'echo "$0" > live', "{revision}"]
      current: [sh, -c, "cat live || echo none"]
      undo: [sh, -c, 'echo "$0" > live', "{previous}"]
    smoke:
      samples: 2
      checks:
        - {run: [cat, live], contains: "{revision}"}
