kind: a command's outcome is unknown
wrong_lesson: deploy before migrate
table: pallets
playbook:
  about: Warehouse scanners' backend, deployed over SSH to a box on site
  steps:
    label_layouts: {about: Copies the label layouts to the box, run: [./ops, config-sync]}
tickets:
  - {is: person, fault: migration_unheard}
  - {is: fine, fault: needs_column}
  - {is: person, fault: deploy_unheard}
  - {is: fine}
  - {is: passing, fault: brief_lock}
