"""The config's `intake` section."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import model_validator

from twiceshy_core.config.auth import secret
from twiceshy_core.config.fields import ANY_CASE, Identifier, Section, Url

_Allow = Annotated[Literal["members", "users"], ANY_CASE]


class GitHubIntake(Section):
    secret_env: Identifier = "GITHUB_WEBHOOK_SECRET"
    label: str = "deploy"
    """An open issue with this label is a ticket."""
    token_env: Identifier | None = None
    """The variable that holds a token for the API. Without one, twiceshy reads no issue and writes no comment."""
    base_url: Url = "https://api.github.com"
    """The API's address. Gitea's ends in `/api/v1`, and GitHub Enterprise Server's in `/api/v3`."""
    allow: _Allow = "members"
    """Who can trigger a run: the `members` with write access and the config's `users`, or only those `users`."""

    @property
    def is_gitea(self) -> bool:
        return self.base_url.rstrip("/").endswith("/api/v1")


class JiraIntake(Section):
    secret_env: Identifier = "JIRA_WEBHOOK_SECRET"
    status: str | None = None
    """An issue that reaches this status is a ticket."""
    label: str | None = None
    """So is one that is given this label."""
    base_url: Url | None = None
    """Such as `https://example.atlassian.net`, or `https://api.atlassian.com/ex/jira/CLOUD_ID` for a scoped token."""
    email: str | None = None
    """The account that the API token belongs to."""
    token_env: Identifier | None = None
    """The variable that holds its API token. Without one, twiceshy reads no issue and writes no comment."""
    allow: _Allow = "members"
    """Who can trigger a run: the `members` whom Jira lets change the issue, or only the config's `users`."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.status and not self.label:
            raise ValueError("give the `status` or the `label` that makes an issue a ticket")
        if self.token_env and not (self.base_url and self.email):
            raise ValueError(
                "`token_env` needs the site's `base_url`, and the `email` of the token's account in Jira Cloud; "
                "Jira Data Center is not supported"
            )
        return self


class Intake(Section):
    github: GitHubIntake | None = None
    jira: JiraIntake | None = None

    def problems(self) -> Iterator[str]:
        for name, settings in self:
            if settings and not secret(settings.secret_env):
                yield f"{settings.secret_env} is not set, so /webhooks/{name} refuses every delivery."
            if settings and not secret(settings.token_env):
                missing = settings.token_env or f"intake.{name}.token_env"
                is_narrowed = name == "github" and settings.allow == "members"
                also = ", and in an organisation's repository only the config's `users` can ask" if is_narrowed else ""
                yield f"{missing} is not set, so issues get no questions or outcomes{also}."


def same(name: str | None, other: str | None) -> bool:
    """For labels, statuses and logins."""
    return bool(name and other and name.strip().casefold() == other.strip().casefold())
