"""The config's `intake` section."""

from twiceshy_core.fields import Identifier, Written


class GitHubIntake(Written):
    secret_env: Identifier = "GITHUB_WEBHOOK_SECRET"
    label: str = "deploy"


class Intake(Written):
    github: GitHubIntake | None = None
