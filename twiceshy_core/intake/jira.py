"""Which of Jira's events ask for a deployment."""

from pydantic import AwareDatetime, ConfigDict, Field
from pydantic.alias_generators import to_camel

from twiceshy_core.config.settings import Config
from twiceshy_core.config.users import known_as
from twiceshy_core.intake import body
from twiceshy_core.intake.delivery import Delivery, Ignored, Withdrawn
from twiceshy_core.intake.jira_text import as_markdown
from twiceshy_core.intake.origin import Origin
from twiceshy_core.intake.settings import JiraIntake, same
from twiceshy_core.model import Model
from twiceshy_core.text.redaction import Redactor

DATA_CENTER = "this is Jira Data Center or Server, and twiceshy takes tickets only from Jira Cloud"
_EVENTS = ("jira:issue_created", "jira:issue_updated", "jira:issue_deleted")


class _Json(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class Account(_Json):
    account_id: str = ""
    account_type: str = ""
    display_name: str = ""
    key: str = ""
    """How Data Center names an account, in place of an id."""


class _Status(_Json):
    name: str


class _Fields(_Json):
    summary: str | None = None
    description: object = None
    labels: list[str] | None = None
    status: _Status | None = None
    creator: Account | None = None


class JiraIssue(_Json):
    key: str = Field(pattern=r"^\w+-\d+$")  # it becomes part of a URL's path
    fields: _Fields = _Fields()


class _Change(_Json):
    field: str
    from_string: str | None = None


class _Changelog(_Json):
    items: list[_Change] = Field(default=[])


class _Event(_Json):
    webhook_event: str = ""
    timestamp: AwareDatetime | None = None
    user: Account = Account()
    issue: JiraIssue | None = None
    changelog: _Changelog | None = None


class JiraRules:
    def __init__(self, settings: JiraIntake, config: Config, redact: Redactor) -> None:
        self._settings = settings
        self._config = config
        self._redact = redact

    def read(self, payload: object) -> Delivery:
        event = _Event.model_validate(payload)
        if event.user.key and not event.user.account_id:
            raise Ignored(DATA_CENTER)  # its events do not tell a customer from a colleague
        if not event.issue or event.webhook_event not in _EVENTS:
            raise Ignored("not about a new or changed issue")
        now = event.issue.fields
        was = {each.field: each.from_string or "" for each in (event.changelog or _Changelog()).items}
        in_status = self._has_status(now)
        labelled = self._has_label(now.labels or [])
        origin = Origin(tracker="jira", key=event.issue.key, as_of=event.timestamp, author=self._name(now.creator))
        was_ticket = same(was.get("status"), self._settings.status) or self._has_label(was.get("labels", "").split())
        if event.webhook_event == "jira:issue_deleted" or (was_ticket and not self.is_ticket(event.issue)):
            raise Withdrawn(origin)
        if not self.is_ticket(event.issue):
            raise Ignored("the issue has neither the status nor the label that makes it a ticket")
        reached = (
            event.webhook_event == "jira:issue_created"
            or (in_status and "status" in was)
            or (labelled and "labels" in was and not self._has_label(was["labels"].split()))
        )
        if not reached and "description" not in was:
            raise Ignored("the ticket has not changed")
        by = self._name(event.user)
        if not self.trusts(event.user):
            raise Ignored(f"{by} may not ask for a deployment")
        # A workflow may guard its status more closely than the description, so an edit must not stand in for it.
        return Delivery(origin=origin, by=by, only_corrects=not reached and not labelled).asking_for(
            lambda: body.fields(as_markdown(now.description), now.summary or ""), self._config, self._redact
        )

    def is_ticket(self, issue: JiraIssue) -> bool:
        return self._has_status(issue.fields) or self._has_label(issue.fields.labels or [])

    def trusts(self, account: Account) -> bool:
        if user := known_as(self._config.users, "jira", account.account_id):
            return user.may_change
        return self._settings.allow == "members" and account.account_type != "customer"

    def _name(self, account: Account | None) -> str:
        account = account or Account()
        user = known_as(self._config.users, "jira", account.account_id)
        return user.name if user else self._redact(account.display_name or account.account_id)[:100]

    def _has_status(self, fields: _Fields) -> bool:
        return fields.status is not None and same(fields.status.name, self._settings.status)

    def _has_label(self, labels: list[str]) -> bool:
        return any(same(label, self._settings.label) for label in labels)
