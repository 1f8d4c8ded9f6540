kind: start-up outlasts the timeout
wrong_lesson: rollout_timeout <= 1
table: vectors
playbook:
  about: Recommendations
  plan: [deploy]
  migrate: null
  deploy: {run: [./ops, deploy, "{revision}", "--wait={rollout_timeout}"]}
  params:
    rollout_timeout: {about: Seconds that the rollout may take, default: 2, min: 1, max: 8}
  steps:
    prefetch: {about: Computes recommendations for the busiest accounts, run: [./ops, warm]}
fix: [deploy, rollout_timeout=4]
tickets:
  - {is: fixable, fault: slow_start}
  - {is: fixable, fault: slow_start}
  - {is: person, fault: crashes}
  - {is: fixable, fault: slow_start}
  - {is: fine}
