"""A run in the words that a terminal shows. A client prints it without the slow import of the models behind it."""

from typing import Any

from twiceshy_core.model import Model

Rows = tuple[tuple[str, str], ...]


class Event(Model):
    key: str
    """The same for as long as the run exists, so that a follower says it once."""
    text: str
    style: str = ""
    aside: str = ""
    """Follows the text, without its style."""


class RunView(Model):
    id: str
    ticket: str
    status: str
    doing: str
    title: str
    facts: Rows
    trials: Rows
    decisions: Rows
    options: Rows
    command: str
    scripts: Rows
    """Each with its heading."""
    events: tuple[Event, ...]
    last_words: Rows
    """The end of the output and of the logs of the last trial, if it failed."""
    run: dict[str, Any]
    """What `--json` prints."""
    link: str | None = None
    """To the Temporal UI."""
    outdated: str | None = None
    """What has been deployed over it since."""
    blocked: str | None = None
    """What it is queued behind, if that waits for a person."""


class ListedRun(Model):
    started: str
    run: dict[str, Any]
    """What `--json` prints."""
