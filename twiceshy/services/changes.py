"""Who may make a change, and what is kept on record about it."""

from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace


class Forbidden(InputError):
    """The person's role does not allow it."""


def require_editor(by: Person) -> None:
    if not by.may_change:
        raise Forbidden(f"{by.name} is a viewer; ask an editor or an owner")


def clean_note(workspace: Workspace, note: str) -> str:
    return workspace.redact(note).strip()[:1000]


def attribution(workspace: Workspace, done: str, by: Person, note: str = "") -> str:
    """Such as "retired by sam: too slow". It refuses a viewer, so that no change is ever recorded as theirs."""
    require_editor(by)
    note = clean_note(workspace, note)
    return f"{done} by {by.name}: {note}" if note else f"{done} by {by.name}"
