"""What a run asks of a brain. A brain only reads and proposes, and code checks what it proposes."""

from typing import Protocol

from pydantic import BaseModel

from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import Rule


class Brain(Protocol):
    async def plan(self, situation: Situation, baseline: ProposedPlan) -> ProposedPlan:
        """`baseline` is the runbook with the binding lessons applied."""

    async def reflect(self, situation: Situation) -> Reflection:
        """What the last trial's failure teaches, and the plan that follows from it."""

    async def read_note(self, note: str, playbook: Playbook) -> Rule | None:
        """The rule in a person's note, if it says how to deploy."""


class BrainState(BaseModel, defer_build=True):
    """What a run and its reflections hand to each other."""

    run_id: str
    uses_claude: bool = False
    fallback: str | None = None
    """Why the run has left Claude, for good."""
    budget: int = 0
    spent: int = 0
