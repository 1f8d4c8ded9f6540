playbooks:
  shop:
    environments:
      staging: {vars: {unleash_environment: development}}
      production: {vars: {unleash_environment: production}}
    flags:
      use: unleash
      url: http://127.0.0.1:4242
      token_env: UNLEASH_TOKEN
      environment: "{unleash_environment}"  # not needed where Unleash has the same names
      may_set: ["checkout_*"]
    deploy:  # a stand-in for yours: the live revision is a line in a file
      run: [sh, -c, 'echo "$0" > live', "{revision}"]
      current: [sh, -c, "cat live || echo none"]
      undo: [sh, -c, 'echo "$0" > live', "{previous}"]
    smoke:
      samples: 2
      checks:
        - {run: [cat, live], contains: "{revision}"}
