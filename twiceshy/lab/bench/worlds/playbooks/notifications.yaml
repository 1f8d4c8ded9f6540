kind: the platform rolled back
wrong_lesson: deploy before migrate
table: messages
world: {rollout: detached}
playbook:
  about: Push and SMS notifications
  steps:
    steady: {about: Waits for the service to reach a steady state, until: [./ops, old-instances]}
    templates: {about: Uploads the message templates, run: [./ops, config-sync]}
tickets:
  - {is: person, fault: crashes}
  - {is: fine, fault: needs_column}
  - {is: person, fault: secret_missing}
  - {is: fine}
  - {is: passing, fault: broker_blip}
