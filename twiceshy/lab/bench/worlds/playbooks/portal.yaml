kind: a 200 from a login page, and a flapping check
quick: true
wrong_lesson: deploy before migrate
table: members
playbook:
  about: Partner portal
  steps:
    warm_pages: {about: Renders the dashboard once on each instance, run: [./ops, warm]}
    drop_sessions: {about: Signs everybody out, run: [rm, -rf, srv/sessions]}
  smoke:
    samples: 4
    tolerate: 1
    checks: [{get: /healthz, has_json: {revision: "{revision}"}}]
tickets:
  - {is: person, fault: login_page}
  - {is: person, fault: flaps}
  - {is: fine, fault: needs_column}
  - {is: fine}
  - {is: fine, fault: needs_table}
