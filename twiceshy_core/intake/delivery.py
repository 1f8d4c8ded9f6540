"""What a webhook asks for."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Self

from twiceshy_core.config import documents
from twiceshy_core.config.settings import Config
from twiceshy_core.intake import body
from twiceshy_core.intake.origin import Origin
from twiceshy_core.intake.settings import same
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs.ticket import Ticket, admissible
from twiceshy_core.text.redaction import Redactor

_REQUIRED = ("playbook", "environment", "revision")
_PROMPTLY = timedelta(seconds=30)


class Ignored(Exception):
    """The event is no request to deploy, or comes from someone who may not make one. The message says which."""


class Withdrawn(Ignored):
    """The event says that its issue is no longer a ticket."""

    def __init__(self, origin: Origin) -> None:
        super().__init__("the issue is not a ticket now, so its earlier events will deploy nothing")
        self.origin = origin


class Delivery(Model):
    origin: Origin
    by: str
    """The requester: a user's name or, for an account that is no user's, the account's."""
    ticket: Ticket | None = None
    question: str = ""
    """What must be put right before anything is deployed."""
    unverified_sender: str = ""
    unverified_author: str = ""
    """Logins of which only the tracker can say whether they have write access."""
    is_from_inside: bool = False
    """Its sender is known to the repository, and so is told of a refusal. A stranger gets no answer."""
    only_corrects: bool = False
    """It may put an unclear ticket right, but not start an issue's second run."""
    is_late: bool = False
    """It is a retry or a redelivery, so the issue may have been closed or changed since."""

    @property
    def is_unverified(self) -> bool:
        return bool(self.unverified_sender or self.unverified_author or self.is_late)

    def arriving(self, now: datetime) -> Self:
        return self.but(is_late=bool(self.origin.as_of and now - self.origin.as_of > _PROMPTLY))

    def is_still_in(self, text: str) -> bool:
        """Whether the issue's live text asks for the same. Text that has become unclear does not withdraw it."""
        asked = self.ticket.model_dump(include=set(_REQUIRED)) if self.ticket else {}
        try:
            now = body.fields(text)
        except InputError:
            return True
        return all(same(str(now.get(name)), value) for name, value in asked.items())

    def asking_for(self, fields: Callable[[], dict[str, object]], config: Config, redact: Redactor) -> Self:
        """With the ticket that `fields` make, or else with the question that they raise."""
        try:
            given = {"id": self.origin.name} | fields()
            _require(given, config)
            return self.but(ticket=admissible(documents.validated(given, Ticket), config, redact))
        except InputError as error:
            return self.but(question=redact(str(error)))


def _require(given: dict[str, object], config: Config) -> None:
    if missing := [name for name in _REQUIRED if name not in given]:
        meant = [
            each for name, each in config.playbooks.items() if name.casefold() == str(given.get("playbook")).casefold()
        ]
        environments = dict.fromkeys(name for each in meant or config.playbooks.values() for name in each.environments)
        hints = {"playbook": " or ".join(config.playbooks), "environment": " or ".join(environments)}
        lines = [f"{name}: <{hints.get(name, 'the tag or commit to deploy')}>" for name in missing]
        raise InputError("\n".join([f"Which {' and '.join(missing)}? Add:", *lines]))
