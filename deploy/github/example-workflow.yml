# Copy this to .github/workflows/, and replace OWNER and TAG. TAG is the release that your server runs.
name: Deploy
on:
  push:
    branches: [main]
permissions: {}
concurrency: deploy-staging

jobs:
  staging:
    runs-on: ubuntu-latest
    steps:
      - id: deploy
        uses: OWNER/twiceshy/deploy/github@TAG
        with:
          server: ${{ vars.TWICESHY_SERVER }}
          token: ${{ secrets.TWICESHY_TOKEN }}
          playbook: billing
          environment: staging
          description: ${{ github.event.head_commit.message }}
      - run: echo "$TICKET is $STATUS"
        env:
          TICKET: ${{ steps.deploy.outputs.ticket }}
          STATUS: ${{ steps.deploy.outputs.status }}
