"""A run's brain: Claude while it answers, and the rules brain otherwise."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import Rule
from workflows.brain.brain import Brain, BrainState
from workflows.brain.claude import ClaudeBrain
from workflows.brain.dialogue import Unavailable
from workflows.brain.rules import RulesBrain

T = TypeVar("T")


class ClaudeOrRules:
    def __init__(self, state: BrainState, checkpoint: Callable[[], None]) -> None:
        self.state = state
        self._checkpoint = checkpoint

    async def plan(self, situation: Situation, baseline: ProposedPlan) -> ProposedPlan:
        return await self._ask(lambda brain: brain.plan(situation, baseline))

    async def reflect(self, situation: Situation) -> Reflection:
        return await self._ask(lambda brain: brain.reflect(situation))

    async def read_note(self, note: str, playbook: Playbook) -> Rule | None:
        return await self._ask(lambda brain: brain.read_note(note, playbook))

    async def _ask(self, question: Callable[[Brain], Awaitable[T]]) -> T:
        if self.state.uses_claude:
            try:
                return await question(ClaudeBrain(self.state, self._checkpoint))
            except Unavailable as error:
                self.state.uses_claude = False
                self.state.fallback = str(error)
        return await question(RulesBrain())
