playbooks:
  shop:
    environments:
      staging: {}
    flags:
      use: ofrep
      url: http://127.0.0.1:8016
      context: {environment: "{environment}"}
      timeout: 10m  # how long to wait for someone to set the ticket's flags
    deploy:  # a stand-in for yours: the live revision is a line in a file
      run: [sh, -c, 'echo "$0" > live', "{revision}"]
      current: [sh, -c, "cat live || echo none"]
      undo: [sh, -c, 'echo "$0" > live', "{previous}"]
    smoke:
      samples: 2
      checks:
        - {run: [cat, live], contains: "{revision}"}
