kind: start-up outlasts the timeout
wrong_lesson: grace <= 1
table: places
world: {rollout: replace}
playbook:
  about: Address lookup
  deploy: {run: [./ops, deploy, "{revision}", "--wait={grace}"]}
  params:
    batch_size: {about: Rows per import batch, default: 500, min: 50, max: 5000}
    grace: {about: "How long a new process gets to pass its health check, in seconds", default: 1, min: 1, max: 10}
  steps:
    postcodes: {about: Fetches the postcode files, run: [./ops, config-sync]}
fix: [migrate, deploy, grace=5]
tickets:
  - {is: fixable, fault: slow_start}
  - {is: fixable, fault: slow_start + unused_column}
  - {is: fixable, fault: slow_start, start: "work(3.5, 'building the spatial index')"}
  - {is: fixable, fault: slow_start}
  - {is: fine, fault: needs_column}
