# Add this to .gitlab-ci.yml. In the project's CI/CD variables, set TWICESHY_SERVER, a masked and protected
# TWICESHY_TOKEN, and TWICESHY_PACKAGE, such as git+https://HOST/OWNER/twiceshy@TAG for the release that your server runs.
deploy staging:
  stage: deploy
  image: python:3.12
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: staging
  resource_group: staging
  variables:
    GIT_STRATEGY: none  # the server has the config, and the job needs no checkout
  before_script:
    - pip install --quiet "$TWICESHY_PACKAGE"
  script:
    - twiceshy deploy billing staging "$CI_COMMIT_SHA" --id "pipeline-$CI_PIPELINE_ID" --description="$CI_COMMIT_TITLE"
  allow_failure:
    exit_codes: 3  # the run waits for a person, which GitLab then shows as a warning
