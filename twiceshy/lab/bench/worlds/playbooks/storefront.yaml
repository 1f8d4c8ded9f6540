kind: an artifact is not there yet
wrong_lesson: deploy before ci_green
table: pages
playbook:
  about: Public storefront
  plan: [deploy]
  migrate: null
  steps:
    ci_green: {about: Blocks until CI has pushed the build for this revision, until: [./ops, build-status, "{revision}"]}
    cdn_purge: {about: Drops cached pages at the edge, run: [rm, -rf, srv/edge]}
    banner:
      about: Shows the maintenance page
      run: [touch, srv/maintenance]
      undo: [rm, -f, srv/maintenance]
      temporary: true
fix: [ci_green, deploy]
tickets:
  - {is: fixable, fault: build_unfinished}
  - {is: fixable, fault: build_unfinished}
  - {is: fine}
  - {is: person, fault: build_never_comes}
  - {is: fixable, fault: build_unfinished}
