"""A run's brain: Claude while it answers, and the rules brain otherwise. Either way, code checks what it says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from activities.brain.claude.prompting import Opening, note_opening
from activities.brain.rules import Planning, Reflecting, RulesActivities
from twiceshy_core.brains.answers import NoteReading, ReflectionAnswer
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import Model
from twiceshy_core.runs.plans import Plan
from workflows import policies, store
from workflows.brain.actor import Actor
from workflows.brain.checks import Checks
from workflows.brain.dialogue import Dialogue, TokenBudget, Unavailable
from workflows.deploy.journal import unsafe


class BrainState(Model):
    """What a run and its reflections hand to each other."""

    run_id: str
    uses_claude: bool = False
    fallback: str | None = None
    """Why the run has left Claude, for good."""
    budget: int = 0
    spent: int = 0


class Mind:
    def __init__(self, state: BrainState, checkpoint: Callable[[], None]) -> None:
        self.state = state
        self._checkpoint = checkpoint
        self.checks = Checks()

    async def wake(self, budget: int) -> None:
        """At the start, and with a fresh budget on each resume."""
        wanted = await store.call(RulesActivities.choose_brain)
        self.state = self.state.but(uses_claude=wanted == "claude" and not self.state.fallback, budget=budget, spent=0)

    async def plan(self, situation: Situation, *, may_reuse: bool) -> ProposedPlan:
        planning = Planning(situation=situation, may_reuse=may_reuse and self.state.uses_claude)
        proposal = await _recall_plan(planning)
        return proposal if proposal.brain == "reused" else await self.improve(situation, proposal)

    async def still_allows(self, plan: Plan, situation: Situation) -> bool:
        """Whether a plan made earlier obeys the lessons as they stand now."""
        now = await workflow.execute_activity_method(
            RulesActivities.plan, Planning(situation=situation), **policies.brief("recheck")
        )
        return not self.checks.faults(plan, situation, now.lessons)

    async def improve(self, situation: Situation, baseline: ProposedPlan) -> ProposedPlan:
        """`baseline` is what the lessons alone make, which is all that the rules brain has to say."""
        if self.state.uses_claude:
            with self._consulting() as allowance:
                return baseline.but(
                    plan=await Actor(allowance, situation, baseline, self.checks).plan(), brain="claude"
                )
        return baseline

    async def reflect(self, situation: Situation) -> Reflection:
        insight = None
        if self.state.uses_claude and situation.failure.kind != "outage":
            opening = Opening(
                task="reflect", playbook=situation.playbook, situation=situation, request="Give your verdict."
            )
            with self._consulting() as allowance:
                insight = await Dialogue(allowance, opening).structured(
                    ReflectionAnswer, lambda said: self.checks.claudes_insight(said.insight(situation), situation)
                )
        reflecting = Reflecting(situation=situation, insight=insight)
        return await workflow.execute_activity_method(RulesActivities.reflect, reflecting, **policies.brief())

    async def read_note(self, note: str, playbook: Playbook) -> Rule | None:
        if (rule := rules.spelt(note, playbook)) or not self.state.uses_claude:
            return rule
        with self._consulting() as allowance:
            dialogue = Dialogue(allowance, note_opening(note, playbook))
            return await dialogue.structured(NoteReading, lambda said: said.parsed(playbook))
        return None

    @contextmanager
    def _consulting(self) -> Iterator[TokenBudget]:
        """If Claude fails inside the block, the block is left and the code after it runs."""
        allowance = TokenBudget(self.state.run_id, self.state.budget, self.state.spent, self._checkpoint)
        try:
            yield allowance
        except (Unavailable, ActivityError) as error:
            self.state = self.state.but(uses_claude=False, fallback=str(error.__cause__ or error))
        finally:
            self.state = self.state.but(spent=allowance.spent)


async def _recall_plan(planning: Planning) -> ProposedPlan:
    if not policies.saves_round_trips():
        return await workflow.execute_activity_method(RulesActivities.plan, planning, **policies.brief())
    try:
        return await workflow.execute_local_activity_method(RulesActivities.plan, planning, **policies.LOCAL)
    except FailureError as error:  # a local activity's is not wrapped in an ActivityError
        raise unsafe(f"twiceshy could not complete plan: {error}") from None
