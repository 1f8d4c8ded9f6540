"""Takes memory away from the arms that are to have none."""

import sqlite3
from contextlib import closing

from temporalio import activity

from activities.brain.claude.conversations import ClaudeReply, Conversations, Turn
from activities.brain.rules import Reflecting
from twiceshy_core.brains.answers import ReflectionAnswer
from twiceshy_core.brains.situation import Insight, ProposedPlan
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.workspace import Workspace

_UNEXAMINED = "This arm does not reflect."


class Unreflective:
    """Stands in for reflection: a failed plan is simply run again."""

    def __init__(self, workspace: Workspace) -> None:
        self._conversations = Conversations(workspace)

    @activity.defn
    async def reflect(self, reflecting: Reflecting) -> Reflection:
        last = reflecting.situation.trials[-1]
        again = ProposedPlan(plan=last.plan, brain=last.brain)
        return Reflection(insight=Insight(verdict="retry", text=_UNEXAMINED), proposal=again)

    @activity.defn
    async def ask_claude(self, turn: Turn) -> ClaudeReply:
        """Claude still plans. It is not paid for a verdict that `reflect` would ignore."""
        if turn.opening and turn.opening.task == "reflect":
            verdict = ReflectionAnswer(verdict="hand_over", text=_UNEXAMINED, rule="")
            return ClaudeReply(text=verdict.model_dump_json(), stop_reason="end_turn", whole=True)
        return await self._conversations.ask_claude(turn)


class BlankStore:
    """A copy of the whole store before the first ticket, so that no kind of memory can be overlooked."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.runs.open()  # the first use makes the tables
        self._store = workspace.database.name
        self._copy = f"{workspace.database.name}.blank"
        _copy(self._store, self._copy)

    def restore(self) -> None:
        _copy(self._copy, self._store)


def _copy(source: str, target: str) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
