"""What the prechecks and squawk found."""

from typing import Literal

from twiceshy_core.model import Model


class Verdict(Model):
    name: str
    result: Literal["passed", "failed", "unknown"]
    """`unknown`: it could not tell, which neither stops a trial nor counts as a pass."""
    cause: str = ""
    """Why it failed, or could not tell."""
    output: str = ""
    """What a tool or the database said."""
    advice: str = ""
    """The next command, in a sentence."""


class PendingSql(Model):
    name: str
    """The migration's."""
    sql: str
    gap: str | None = None
    """Why this is not all that the migration would run."""


class Finding(Model):
    migration: str
    rule: str
    message: str
    sql: str
    """The line that it is about, without its literals."""


class Squawk(Model):
    findings: tuple[Finding, ...] = ()
    gaps: tuple[str, ...] = ()
    """What it did not read, and why."""


class Outlook(Model):
    """What an inspection saw besides the schema. It changes by the second, so no approval rests on it."""

    prechecks: tuple[Verdict, ...] = ()
    squawk: Squawk | None = None
    """None if it is off, nothing is pending, or the database is not PostgreSQL."""
