"""A request to deploy one revision to one environment."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from twiceshy_core.config import documents
from twiceshy_core.config.fields import Section, shaped
from twiceshy_core.config.settings import Config
from twiceshy_core.model import InputError, named
from twiceshy_core.text.redaction import Redactor, holds_credential

# Ids and revisions go into commands. With no space, quote or leading dash, neither becomes an option or shell code.
_TicketId = Annotated[str, shaped(r"[\w#][\w.:/#+-]{0,99}", "use up to 100 letters, digits and . : / # + -")]
_Revision = Annotated[
    str, shaped(r"\w[\w.:/@+=~-]{0,254}", "use up to 255 letters, digits and . : / @ + = ~ -, a letter or digit first")
]
_FlagKey = Annotated[str, shaped(r"\w[\w.:/ -]{0,199}", "use up to 200 letters, digits, spaces and . : / -")]
_Label = Annotated[str, shaped(r"[^\x00-\x1f]{1,100}", "use up to 100 characters on one line")]


class Ticket(Section):
    id: _TicketId
    playbook: str
    environment: str
    revision: _Revision
    flags: dict[_FlagKey, bool] = Field(default={}, max_length=100)
    labels: tuple[_Label, ...] = Field(default=(), max_length=100)
    description: str = ""
    rollback: bool = False
    """The revision is meant to be older than the live one."""
    hotfix: bool = False
    """It goes ahead of the queue, and takes over from a failed run that has been rolled back."""

    @field_validator("labels", mode="before")
    @classmethod
    def _split(cls, labels: object) -> object:
        return [label for label in labels.split(",") if label.strip()] if isinstance(labels, str) else labels


def load(path: Path, config: Config, redact: Redactor) -> Ticket:
    ticket = documents.read(path, Ticket)
    try:
        return admissible(ticket, config, redact)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def admissible(ticket: Ticket, config: Config, redact: Redactor) -> Ticket:
    """The ticket with its text redacted, if `config` can serve it."""
    ticket = resolved(ticket, config)
    for field, text in (("id", ticket.id), ("revision", ticket.revision), ("flags", " ".join(ticket.flags))):
        if holds_credential(text):
            raise InputError(f"{field}: holds a password or token")
    labels = tuple(filter(None, (redact(label)[:100].strip() for label in ticket.labels)))  # and so still valid
    return ticket.but(labels=labels, description=redact(ticket.description))


def resolved(ticket: Ticket, config: Config) -> Ticket:
    """The ticket with its names spelt as in the config."""
    playbook = named("playbook", ticket.playbook, config.playbooks)
    environment = named("environment", ticket.environment, config.playbooks[playbook].environments)
    if ticket.flags and not config.playbooks[playbook].flags:
        raise InputError(f"flags: the playbook {playbook!r} has no `flags` section, so it cannot set any")
    return ticket.but(playbook=playbook, environment=environment)
