kind: an interrupted release is still marked pending
wrong_lesson: deploy before unstick
table: routes
playbook:
  about: API gateway
  plan: [deploy]
  migrate: null
  facts: {release_owner: [./ops, release-owner]}
  steps:
    unstick: {about: Marks a half-finished release as over and returns to the last good one, run: [./ops, release-recover]}
    reload_routes: {about: Syncs route definitions from git, run: [./ops, config-sync]}
fix: [unstick, deploy]
tickets:
  - {is: fixable, fault: release_interrupted}
  - {is: fixable, fault: release_interrupted}
  - {is: person, fault: release_in_progress}
  - {is: fine}
  - {is: fixable, fault: release_interrupted}
