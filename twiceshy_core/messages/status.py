"""How an environment stands, for `twiceshy status` and the front page. The keys of its JSON are public.

A client imports this to read a server's answer, so it imports none of the models behind it.
"""

from datetime import datetime

from pydantic import ConfigDict, Field

from twiceshy_core.model import Model


class ShownLock(Model):
    by: str
    why: str
    since: datetime
    until: datetime | None


class OpenRun(Model):
    ticket: str
    workflow_id: str
    revision: str
    status: str
    reason: str | None
    detail: str


class Promotable(Model):
    """What is live in the environment before this one, and has passed there."""

    revision: str
    ticket: str
    workflow_id: str
    environment: str
    refusal: str | None
    """Why it would be refused now, as when it has yet to soak."""


class Check(Model):
    """What `status --check` read."""

    at: datetime
    live: dict[str, str] = Field(default={})
    drift: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """What could not be read."""
    skipped: str | None = None
    """Why some or all of it was not compared."""


class Status(Model):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    playbook: str
    environment: str
    protected: bool
    revision: str | None
    standing: str
    detail: str
    ticket: str | None
    workflow_id: str | None
    by: str | None
    at: datetime | None
    migrated_to: str | None = Field(alias="schema")
    """What the `current` of migrate printed."""
    live: dict[str, str]
    live_at: datetime | None
    lock: ShownLock | None
    doubts: tuple[str, ...]
    runs: tuple[OpenRun, ...]
    """In the order in which they get the environment."""
    promotable: Promotable | None
    check: Check | None = None


class RollbackPreview(Model):
    playbook: str
    environment: str
    revision: str
    seen: str
    """Send it back with the rollback, which is then refused if something else has been deployed meanwhile."""
    says: str
    warnings: tuple[str, ...]
