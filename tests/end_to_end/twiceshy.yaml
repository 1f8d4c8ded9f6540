trials: {backoff: {first: 1s}}
slack: {channel: "#deploys", base_url: "$slack"}
intake:
  github: {base_url: "$gitea", token_env: GITEA_TOKEN}
playbooks:
  shop:
    environments:
      staging: {url: "http://127.0.0.1:$port"}
    plan: [deploy, migrate, flags]
    flags: {use: unleash, url: "$unleash", token_env: UNLEASH_TOKEN, environment: development, may_set: ["*"]}
    migrate: {use: alembic, folder: "releases/{revision}"}
    deploy:
      use: podman
      image: localhost/shop
      container: shop
      options: [--env=PORT=$port]
    smoke:
      every: 100ms
      checks:
        - {get: /version.json, has_json: {revision: "{revision}"}}
