# Copy this to .github/ISSUE_TEMPLATE/deploy.yml, and put in your playbooks and environments.
# twiceshy finds each field by its `label`, so keep those as they are.
name: Deploy
description: Ask twiceshy to deploy a revision
title: "Deploy "
labels: [deploy]
body:
  - type: dropdown
    id: playbook
    attributes:
      label: Playbook
      options: [billing]
    validations: {required: true}
  - type: dropdown
    id: environment
    attributes:
      label: Environment
      options: [staging, production]
    validations: {required: true}
  - type: input
    id: revision
    attributes:
      label: Revision
      description: A version, tag or commit
      placeholder: "1.10"
    validations: {required: true}
  - type: textarea
    id: flags
    attributes:
      label: Flags
      description: The state that each feature flag should have, one a line
      placeholder: |
        invoices_v2: true
        legacy_export: false
      render: yaml
  - type: textarea
    id: description
    attributes:
      label: Description
      placeholder: Adds the new invoice tables.
