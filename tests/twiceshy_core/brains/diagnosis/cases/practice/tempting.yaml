# Noise around the line that matters, and steps that only sound right. Model-written and model-labelled.
- name: a warning ahead of a plain request to upgrade
  plan: [deploy, migrate]
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "/app/lib/orm/utils.py:31: SAWarning: this mapper may fail in a future release\n  configure()\nThe database needs to be upgraded before this version can run.", unless: [migrate before deploy]}
- name: a deprecation that sounds like a missing setting
  steps:
    push_env: {about: "Pushes the settings to the hosts"}
    free: {about: "Frees disk space"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "DEPRECATION WARNING: config.load_defaults is not set\ncp: write error: No space left on device", unless: [free before deploy]}
- name: a registry login is no source of secrets
  steps:
    login: {about: "Fetches a token and logs Docker in to the registry"}
    creds: {about: "Updates the image pull credentials"}
  tickets:
    - expect: hands_over
      faults:
        - {at: deploy, error: "Pulled registry.example.com/shop:r101\nKeyError: 'PAYMENTS_API_KEY'"}
- name: a missing pull secret is the login's to mend
  steps:
    login: {about: "Creates the registry pull secret"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: 'Unable to retrieve pull secret: secret "regcred" not found', unless: [login before deploy]}
- name: a login on the way to the secrets
  steps:
    secrets: {about: "Logs in to Vault and syncs the secrets"}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: 'secret "shop-env" not found', unless: [secrets before deploy]}
- name: a crash loop is not a cold cache
  steps: &warmers
    heat: {about: "Preloads the cache on the new pods"}
    pull: {about: "Pre-pulls the image on every node"}
    flush: {about: "Flushes the cache"}
  tickets:
    - expect: hands_over
      faults:
        - {at: deploy, error: "deployment exceeded its progress deadline", logs: "INFO warming up cache\nBack-off restarting failed container web in pod web-1"}
- name: a panic while the cache loads
  steps: *warmers
  tickets:
    - expect: hands_over
      faults:
        - {at: smoke, error: "Bad Gateway", logs: "cache is cold, loading\npanic: runtime error: index out of range [3]"}
- name: a liveness probe that kills a slow start
  steps: *warmers
  params: {delay: {about: "Seconds before the first liveness probe", default: 10, min: 5, max: 300}}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "timed out", logs: "Liveness probe failed: connection refused\nweb-1 CrashLoopBackOff", unless: ["delay >= 30"]}
- name: another system's credentials
  steps:
    login: {about: "Renews the Docker registry login"}
  tickets:
    - expect: hands_over
      faults:
        - {at: migrate, error: 'FATAL: password authentication failed for user "shop"'}
- name: something busy that no step is about
  steps:
    mailer: {about: "Pauses the mailer", kind: temporary}
  tickets:
    - expect: hands_over
      faults:
        - {at: deploy, error: "the GPU is busy"}
