"""The parts of GitHub's and Gitea's JSON that twiceshy reads."""

from pydantic import AwareDatetime, Field

from twiceshy_core.intake.settings import same
from twiceshy_core.model import Model


class _Account(Model):
    login: str
    type: str = ""


class _Label(Model):
    name: str


class GitHubRepository(Model):
    full_name: str = Field(pattern=r"^\w[\w.-]*/[\w.-]*[\w-][\w.-]*$")  # it becomes part of a URL's path
    owner: _Account


class Writing(Model):
    """An issue or a comment."""

    user: _Account | None = None
    body: str | None = None
    author_association: str | None = None
    """Gitea does not say, and GitHub takes a member whose membership is private for a stranger."""

    @property
    def is_the_owners(self) -> bool:
        return self.author_association == "OWNER"

    @property
    def is_a_members(self) -> bool:
        """A member or a collaborator may have no more than read access."""
        return self.author_association in ("OWNER", "MEMBER", "COLLABORATOR")


class Issue(Writing):
    number: int
    user: _Account
    title: str = ""
    state: str = "open"
    labels: list[_Label] | None = None
    pull_request: object = None
    updated_at: AwareDatetime | None = None

    def asks(self, label: str) -> bool:
        labelled = any(same(each.name, label) for each in self.labels or ())
        return labelled and self.state == "open" and not self.pull_request


class Deployment(Model):
    id: int
    sha: str
    task: str = "deploy"
    environment: str
    description: str | None = None
    payload: object = None


class Event(Model):
    """It is told by its signed body alone, because the header that names it is not signed."""

    action: str = ""
    repository: GitHubRepository | None = None
    sender: _Account | None = None
    issue: Issue | None = None
    label: _Label | None = None
    changes: dict[str, object] | None = None
    deployment: Deployment | None = None
    workflow_run: object = None
    comment: object = None
    deployment_status: object = None
