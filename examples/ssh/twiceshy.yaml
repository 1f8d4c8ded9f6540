version: 1
trials: {max: 1}
playbooks:
  shop:
    about: gunicorn on three hosts, behind HAProxy
    environments:
      staging:
        url: "http://127.0.0.1:8300"             # the balancer
        targets:
          web1: {url: "http://127.0.0.1:8301"}
          web2: {url: "http://127.0.0.1:8302"}
          web3: {url: "http://127.0.0.1:8303"}
        waves: [1, 100%]
    plan: [drain, deploy]
    deploy:
      use: ssh
      tool: [ssh, -F, ssh_config]                # leave this out to use ~/.ssh/config
      host: "{target}"
      path: ~/shop
      folder: "releases/{revision}"              # or git: "v{revision}"
      build: [./service, build, "{revision}"]
      reload: [./service, reload]
      stop: [./service, stop]
      has_exited: [./service, has-exited]
      logs: [./service, logs]
      keep: 3
    steps:
      drain:
        about: Takes the host out of the balancer
        each_target: true
        temporary: true
        run: [python3, balancer.py, "{target}", drain]
        undo: [python3, balancer.py, "{target}", ready]
    smoke:
      every: 300ms
      samples: 2
      checks:
        - {get: /healthz, contains: "{revision}"}
    watch:                                       # minutes would suit a real service
      for: 5s
      every: 1s
      checks:
        - prometheus: "http://127.0.0.1:8390"
          query: sum(rate(shop_errors_total[3s])) / sum(rate(shop_requests_total[3s]))
          max: 0.02
