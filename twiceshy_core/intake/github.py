"""Which of GitHub's and Gitea's events ask for a deployment, and whose word counts."""

from contextlib import suppress
from typing import Literal

from twiceshy_core.config import documents
from twiceshy_core.config.settings import Config
from twiceshy_core.config.users import known_as
from twiceshy_core.intake import body
from twiceshy_core.intake.delivery import Delivery, Ignored, Withdrawn
from twiceshy_core.intake.github_events import Deployment, Event, GitHubRepository, Issue
from twiceshy_core.intake.origin import Origin
from twiceshy_core.intake.settings import GitHubIntake, same
from twiceshy_core.model import InputError
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.text.redaction import Redactor

NOT_THEIRS = "The author of this issue may not ask for a deployment, and can still edit it. Open an issue of your own."
NO_WRITE_ACCESS = "It takes write access to this repository to ask for a deployment. Ask someone who has it."
_LABELLED = ("labeled", "label_updated")
_UNLABELLED = ("unlabeled", "label_updated", "label_cleared")
_ENDED = ("closed", "deleted", "transferred")


class GitHubRules:
    def __init__(self, settings: GitHubIntake, config: Config, redact: Redactor) -> None:
        self._settings = settings
        self._config = config
        self._redact = redact

    def read(self, payload: object) -> Delivery:
        event = Event.model_validate(payload)
        if event.repository and event.sender and not event.comment and not event.deployment_status:
            if event.issue:
                return self._issue(event, event.issue, event.repository, event.sender.login)
            if event.deployment and event.deployment.task == "deploy" and event.action in ("created", ""):
                return self._deployment(event, event.deployment, event.repository, event.sender.login)
        raise Ignored("not about an issue or a new deployment")

    def standing(self, login: str, *, may_write: bool) -> Literal["trusted", "outsider", "unverified"]:
        """`may_write` says that the payload proves it. The config's `users` have the last word."""
        if user := known_as(self._config.users, "github", login):
            return "trusted" if user.may_change else "outsider"
        if self._settings.allow == "users":
            return "outsider"
        return "trusted" if may_write else "unverified"

    def _issue(self, event: Event, issue: Issue, repository: GitHubRepository, sender: str) -> Delivery:
        """Both the author and the sender must be trusted: an author can edit just before a member adds the label."""
        origin = Origin(tracker="github", repository=repository.full_name, key=str(issue.number))
        if event.action in _ENDED or (event.action in _UNLABELLED and not issue.asks(self._settings.label)):
            raise Withdrawn(origin.but(as_of=issue.updated_at))
        self._check_trigger(event, issue)
        on_gitea = issue.author_association is None
        author = issue.user.login
        if on_gitea and self._settings.token_env and not self._settings.is_gitea:
            raise Ignored("this is Gitea's, so set intake.github.base_url to its address, ending in /api/v1")
        owner = repository.owner.login
        # An organisation's members, collaborators and labellers may lack write access. A person's collaborators cannot.
        all_write = repository.owner.type == "User" and not self._settings.token_env
        writes = same(author, owner) or issue.is_the_owners or (all_write and issue.is_a_members)
        wrote = self.standing(author, may_write=writes)
        # GitHub lets only collaborators label someone else's issue. On one's own, a template can do it.
        proven = same(sender, owner) or (all_write and event.action == "labeled")
        sent = wrote if same(sender, author) else self.standing(sender, may_write=proven)
        if sent == "outsider":
            raise Ignored(f"{sender} may not ask for a deployment")
        delivery = Delivery(
            origin=origin.but(as_of=issue.updated_at, author=self._name(author)),
            by=self._name(sender),
            unverified_sender=sender if sent == "unverified" else "",
            is_from_inside=issue.is_a_members if same(sender, author) else event.action == "labeled",
            unverified_author=author if wrote == "unverified" and not same(sender, author) else "",
        )
        if wrote == "outsider":
            return delivery.but(question=NOT_THEIRS)
        return delivery.asking_for(lambda: body.fields(issue.body or "", issue.title), self._config, self._redact)

    def _check_trigger(self, event: Event, issue: Issue) -> None:
        label = self._settings.label
        changed = {name for name, was in (event.changes or {}).items() if was}
        if not issue.asks(label):
            raise Ignored(f"not an open issue with the label {label!r}")
        another_label = event.label and not same(event.label.name, label)
        if event.action not in ("opened", "reopened", "edited", *_LABELLED) or another_label or changed == {"title"}:
            raise Ignored("the ticket has not changed")

    def _deployment(self, event: Event, deployment: Deployment, repository: GitHubRepository, sender: str) -> Delivery:
        if self.standing(sender, may_write=True) != "trusted":  # it takes write access to create one
            raise Ignored(f"{sender} may not ask for a deployment")
        defaults = {"environment": deployment.environment, "revision": deployment.sha}
        fields = defaults | {"description": deployment.description} | _ticket_fields(deployment.payload)
        if "playbook" not in fields:
            if event.workflow_run:
                raise Ignored("a job in GitHub Actions is doing this deployment")
            fields["playbook"] = self._playbook_for(repository, deployment.environment)
        origin = Origin(tracker="github", repository=repository.full_name, key=str(deployment.id), is_deployment=True)
        return Delivery(origin=origin, by=self._name(sender)).asking_for(lambda: fields, self._config, self._redact)

    def _playbook_for(self, repository: GitHubRepository, environment: str) -> str:
        """Other tools create deployments too, and theirs must not be marked as failed."""
        playbooks = self._config.playbooks
        for name, playbook in playbooks.items():
            is_meant = len(playbooks) == 1 or same(name, repository.full_name.partition("/")[2])
            if is_meant and any(same(environment, each) for each in playbook.environments):
                return name
        raise Ignored("no playbook is known for this repository and environment; name one in the deployment's payload")

    def _name(self, login: str) -> str:
        user = known_as(self._config.users, "github", login)
        return user.name if user else login


def _ticket_fields(payload: object) -> dict[str, object]:
    """A deployment's payload is an object, or one in a string, and may hold other tools' keys."""
    with suppress(InputError):
        payload = documents.values(payload, is_json=True) if isinstance(payload, str) else payload
    given = {key.casefold(): value for key, value in payload.items()} if isinstance(payload, dict) else {}
    return {name: given[name] for name in Ticket.model_fields if given.get(name) is not None}
