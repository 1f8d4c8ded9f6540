kind: old instances still answer
wrong_lesson: rollout_complete before deploy
table: documents
world: {lingers: serving}
playbook:
  about: Site search
  steps:
    rollout_complete: {about: Waits until the load balancer has only the new version behind it, until: [./ops, old-instances]}
    synonyms: {about: Publishes the synonym files, run: [./ops, config-sync]}
  smoke: {samples: 4, tolerate: 1}
fix: [migrate, deploy, rollout_complete]
tickets:
  - {is: fixable}
  - {is: fixable, fault: needs_column}
  - {is: fixable}
  - {is: person, fault: crashes, rollout: detached}
  - {is: fixable, fault: needs_table}
