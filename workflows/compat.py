"""All that is kept so that workflows which began under earlier code still replay.

Such a workflow does as that code did for as long as it replays its old history, and as this release does from then on.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import AliasChoices
from temporalio import workflow


class Change(Enum):
    """Each way in which the sequence of commands of format 4 differs from that of 0.3.0."""

    KEEPS_MIGRATIONS = auto()
    """0.3.0 ran a preset's downgrade in each rollback, and a team's own even if the schema had not moved."""
    READS_THE_DATABASE = auto()
    """It did not compare the database with the revision."""
    READS_INCIDENTS = auto()
    """It did not look for incidents before an approval."""
    ASKS_AGAIN = auto()
    """Its approvals held even if the risk changed meanwhile."""
    REMEMBERS_HEALTH = auto()
    """Once a run had broken the old revision and was resumed, it no longer checked that revision after an undo."""
    READS_LOGS_FIRST = auto()
    """It read the logs only after a failure."""
    WAITS_FOR_COMMANDS = auto()
    """It acted on a decision while an earlier command might be alive."""
    NOTICES_RENAMED_STEPS = auto()
    """It resumed under a config that had renamed an applied step."""
    ENDS_THE_ROUND = auto()
    """It kept the round when a run that had continued as new was resumed at an approval."""
    WRITES_ASIDE = auto()
    """It waited for each write to the store, even on the way to an undo."""
    STRICTER_CHECKS = auto()
    """It let a plan or a lesson move a safeguard, or change an order on no evidence."""
    STOP_RULES = auto()
    """It told failures apart by `former_stop_rule`."""


class Addition(Enum):
    """Each way in which that of format 5 differs from that of format 4."""

    PRECHECKS = auto()
    """The presets ran no prechecks, and a revision whose files did not load went to a person."""
    PROBES = auto()
    """The presets ran no probes."""
    READS_LOGS_BEFORE_DEPLOY = auto()
    """The logs were not read between the earlier steps and `deploy`."""
    FINDS_THE_CAUSE = auto()
    """A hand-over gave no likely cause."""
    GUARDS_RESOLVE = auto()
    """Whoever asked for a protected run could resolve it, and could do so while another revision was live."""
    RECALLS_FAILURES = auto()
    """A run did not look for known bad revisions, known failures or a review's checks."""
    RETESTS = auto()
    """No plan was tried on a copy without a lesson."""


@dataclass
class _Replay:
    visits: int = 0
    is_over: bool = False


_FORMATS = {Change: 4, Addition: 5}  # in the memo of a workflow that had all of them from its start
_REPLAYS: WeakKeyDictionary[object, dict[int, _Replay]] = WeakKeyDictionary()
BRAIN_STATE = AliasChoices("brain", "mindset")
"""The names of the brain's state in a reflection's request and result."""


def has(change: Change | Addition) -> bool:
    """False only while replaying what earlier code did. A patch answers only once, so each visit has its own.

    A new workflow is known by its memo, since a patch would cost each of them a write to Temporal's index.
    """
    since = _FORMATS[type(change)]
    if workflow.memo_value("format", 0, type_hint=int) >= since:
        return True
    replay = _REPLAYS.setdefault(workflow.instance(), {}).setdefault(since, _Replay())
    replay.visits += 1
    replay.is_over = replay.is_over or workflow.patched(f"{change.name}-{replay.visits}")
    return replay.is_over


def before_continuing_as_new() -> None:
    workflow.deprecate_patch("continue-as-new")


def state_fields(carried: dict[str, Any]) -> dict[str, Any]:
    """What 0.3.0 took along when it continued as new, as the fields of a `State`."""
    journal = {"entries": {entry["step"]: entry for entry in carried["journal"]}, "lasting": carried["lasting"]}
    return {**carried, **carried["report"], "journal": journal, "brain": carried["mindset"]}
