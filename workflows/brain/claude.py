"""The brain that asks Claude. Each method raises `Unavailable` if Claude gives no usable answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from temporalio.exceptions import ActivityError

from activities.brain.claude.prompting import Opening, note_opening
from twiceshy_core.brains.answers import NoteReading, ReflectionAnswer
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import Rule
from workflows.brain.actor import Actor
from workflows.brain.brain import BrainState
from workflows.brain.checks import InsightCheck
from workflows.brain.dialogue import Dialogue, TokenBudget, Unavailable
from workflows.brain.investigating import use_tool
from workflows.brain.rules import update_lessons


class ClaudeBrain:
    def __init__(self, state: BrainState, checkpoint: Callable[[], None]) -> None:
        self._budget = TokenBudget(state, checkpoint)

    async def plan(self, situation: Situation, baseline: ProposedPlan) -> ProposedPlan:
        if baseline.is_settled:
            return baseline
        with _failures_as_unavailable():
            plan = await Actor(self._budget, situation, baseline).plan()
        return baseline.but(plan=plan, brain="claude")

    async def reflect(self, situation: Situation) -> Reflection:
        if situation.failure.kind == "outage":  # it teaches nothing
            return await update_lessons(situation, None)
        playbook = situation.playbook
        opening = Opening(task="reflect", playbook=playbook, situation=situation, request="Give your verdict.")
        with _failures_as_unavailable():
            dialogue = Dialogue(self._budget, opening, partial(use_tool, situation))
            insight = await dialogue.structured(ReflectionAnswer, InsightCheck(situation))
        return await update_lessons(situation, insight)

    async def read_note(self, note: str, playbook: Playbook) -> Rule | None:
        if rule := rules.spelt(note, playbook):
            return rule
        with _failures_as_unavailable():
            dialogue = Dialogue(self._budget, note_opening(note, playbook))
            return await dialogue.structured(NoteReading, lambda said: said.parsed(playbook))


@contextmanager
def _failures_as_unavailable() -> Iterator[None]:
    try:
        yield
    except ActivityError as error:
        raise Unavailable(str(error.cause or error)) from None
