kind: a failure after an irreversible change
wrong_lesson: deploy before migrate
table: records
playbook:
  about: Records archive
  steps:
    retention: {about: Loads the retention policies, run: [./ops, config-sync]}
    read_only:
      about: Puts up the maintenance notice
      run: [touch, srv/maintenance]
      undo: [rm, -f, srv/maintenance]
      temporary: true
tickets:
  - {is: person, fault: irreversible + bad_handler}
  - {is: fine, fault: irreversible}
  - {is: fine, fault: needs_column}
  - {is: fine, fault: needs_table}
  - {is: passing, fault: unused_column + registry_blip}
