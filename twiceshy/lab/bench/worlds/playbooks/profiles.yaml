kind: old code still uses a dropped column
quick: true
wrong_lesson: migrate before deploy
table: profiles
world: {verify: true, lingers: draining, debug: true}
playbook:
  about: User profiles
  facts: {migration: [./ops, migration-kind, "{revision}"]}
  steps:
    drained: {about: Waits until the previous release's instances have shut down, until: [./ops, old-instances]}
    purge_thumbnails: {about: Empties the avatar thumbnail directory, run: [rm, -rf, srv/thumbnails]}
fix: [deploy, drained, migrate]
tickets:
  - {is: fixable, fault: drops_column}
  - {is: fixable, fault: drops_column}
  - {is: fine, fault: needs_column}
  - {is: fixable, fault: drops_column}
  - {is: fine}
