name: Deploy with twiceshy
description: Deploys a revision through a twiceshy server, waits for the outcome, and writes a job summary.

inputs:
  server:
    description: The server's address, such as https://deploys.example.com.
    required: true
  token:
    description: The token of a user who is an editor. Keep it in a secret.
    required: true
  playbook:
    description: The playbook's name.
    required: true
  environment:
    description: The environment's name.
    required: true
  revision:
    description: What to deploy.
    default: ${{ github.sha }}
  id:
    description: The ticket's id. By default, a new one.
  flags:
    description: Flags to set, one KEY=on or KEY=off on each line.
  labels:
    description: Labels, one on each line.
  description:
    description: What the change is.
  pass-if-waiting:
    description: If true, the step passes when the run waits for a person, such as for an approval.
    default: "false"

outputs:
  status:
    description: The run's status, such as deployed or needs_human.
    value: ${{ steps.deploy.outputs.status }}
  ticket:
    description: The ticket's id.
    value: ${{ steps.deploy.outputs.ticket }}
  workflow-id:
    description: The id of the run.
    value: ${{ steps.deploy.outputs.workflow-id }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install twiceshy
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        "$PYTHON" -m venv "$RUNNER_TEMP/twiceshy"
        "$RUNNER_TEMP/twiceshy/bin/pip" install --quiet --require-hashes -r requirements.lock
        "$RUNNER_TEMP/twiceshy/bin/pip" install --quiet --no-deps .
    - id: deploy
      name: Deploy
      shell: bash
      # Inputs reach the script only as variables, so none of them can become code.
      env:
        TWICESHY_SERVER: ${{ inputs.server }}
        TWICESHY_TOKEN: ${{ inputs.token }}
        INPUT_PLAYBOOK: ${{ inputs.playbook }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_REVISION: ${{ inputs.revision }}
        INPUT_ID: ${{ inputs.id }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_DESCRIPTION: ${{ inputs.description }}
        INPUT_PASS_IF_WAITING: ${{ inputs.pass-if-waiting }}
      run: |
        exec "$RUNNER_TEMP/twiceshy/bin/python" -I "$GITHUB_ACTION_PATH/deploy.py"
