"""What a brain is told, and what it answers."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from twiceshy_core.config.pins import Pin, cycle
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning.lessons import Lesson, binding, in_force, rules_of
from twiceshy_core.learning.rules import Rule, Setting
from twiceshy_core.model import Model
from twiceshy_core.runs import plans
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Planner, Trial
from twiceshy_core.runs.ticket import Ticket


class Situation(Model):
    run_id: str
    ticket: Ticket
    playbook: Playbook
    facts: dict[str, str] = Field(default={})
    """The playbook's facts, the environment, and `label:NAME` for each label."""
    flags: dict[str, bool] = Field(default={})
    """The state of the ticket's flags before the trial."""
    trials: tuple[Trial, ...] = ()
    """This run's trials and failed rehearsals since a person last resumed it."""
    before_resume: tuple[Trial, ...] = ()
    """Its trials before that, without their output."""
    lessons: tuple[Lesson, ...] = ()
    """The playbook's proven lessons, and all of this run's."""
    earlier: tuple[Trial, ...] = ()
    """The first trials of the playbook's latest runs. Only a reflection is given them."""
    max_trials: int | None = None
    """How many failures of the last one's kind bring a person."""

    @property
    def failure(self) -> Failure:
        failure = self.trials[-1].failure
        assert failure, "there is nothing to reflect on"
        return failure

    @property
    def failures(self) -> int:
        """Of the last one's kind, since rehearsals have a cap of their own."""
        return sum(each.rehearsed == self.trials[-1].rehearsed for each in self.trials)

    @property
    def binding(self) -> list[Lesson]:
        return binding(self.lessons, self.playbook, self.facts)

    @property
    def in_force(self) -> list[Lesson]:
        return in_force(self.binding, self.pins, plans.required(self.playbook, self.ticket))

    @property
    def pins(self) -> list[Pin]:
        return pins_after((*self.before_resume, *self.trials), self.playbook)

    def plan_with(self, *more: Rule) -> Plan:
        """The plan that the binding lessons make, with any newer rules."""
        return plans.compose(self.playbook, self.ticket, [*rules_of(self.binding), *more], self.pins)

    def faults(self, plan: Plan, lessons: Iterable[Lesson]) -> list[str]:
        return plans.faults(plan, self.playbook, self.ticket, rules_of(lessons), self.pins)

    def ruled_out(self, rule: Rule, failure: Failure) -> str | None:
        """Why the failure may not teach this order, if it may not."""
        pins = [*self.pins, *self.playbook.pins_after_failure(failure.step, self.playbook.runbook)]
        return plans.ruled_out(rule, self.playbook, pins)

    def reorders(self, rule: Rule) -> bool:
        """Whether the rule moves a step of the last trial's plan, rather than only adding one."""
        last = self.trials[-1].plan
        steps = plans.amended(last, self.playbook, [rule], self.pins).steps
        return tuple(step for step in steps if step in last.steps) != last.steps

    def added_by(self, lesson: Lesson) -> set[str]:
        """The steps that are in the plan only because of this lesson."""
        without = self.but(lessons=tuple(each for each in self.lessons if each.id != lesson.id))
        return set(self.plan_with().steps) - set(without.plan_with().steps)

    @property
    def added_step_failed(self) -> bool:
        """Whether the last failure was that of a step which an unproven lesson brought in."""
        scratchpad = (lesson for lesson in self.binding if lesson.status == "provisional")
        return any(self.failure.step in self.added_by(lesson) for lesson in scratchpad)

    def effective(self, plan: Plan) -> Plan:
        """Without steps that have nothing to do, for comparing plans."""
        idle = all(self.flags.get(key) == wanted for key, wanted in self.ticket.flags.items())
        return plan.but(steps=plan.steps_to_run(sets_flags=not idle))

    def exercises(self, plan: Plan, rule: Rule) -> bool:
        """Whether the plan follows the rule in earnest, and not because a step is absent or has nothing to do."""
        busy = (*self.effective(plan).steps, SMOKE)
        return plan.follows(rule, self.playbook) and (isinstance(rule, Setting) or set(rule.steps) <= set(busy))

    def knowing(self, *changed: Lesson) -> "Situation":
        return self.but(lessons=tuple({lesson.id: lesson for lesson in (*self.lessons, *changed)}.values()))


def pins_after(trials: Sequence[Trial], playbook: Playbook) -> list[Pin]:
    """The playbook's pins, and those of the safeguards that failed in a run's trials."""
    pins = playbook.pins
    for trial in trials:
        for pin in playbook.pins_after_failure(trial.failure.step, trial.plan.steps) if trial.failure else ():
            # The config may have been edited since, and what it now pins comes first.
            if pin not in pins and not cycle((each.first, each.then) for each in (*pins, pin)):
                pins.append(pin)
    return pins


def release_facts(facts: dict[str, str], trials: Sequence[Trial]) -> dict[str, str]:
    """Once a trial has left its migrations applied none is pending, but the release is of the same kind."""
    if trials and facts.get("migration") in ("none", "ahead") and "migration" in trials[-1].facts:
        return facts | {"migration": trials[-1].facts["migration"]}
    return facts


class Insight(Model):
    """A brain's reading of a failure."""

    verdict: Literal["lesson", "retry", "hand_over"]
    text: str
    """The lesson's prose, or why there is none."""
    rule: Rule | None = None
    this_ticket_only: bool = False
    failure: Failure | None = None
    """The failure that it answers, if that is not the last one."""
    ruled_out: str = ""
    """A sentence that names an order which the failure points to, and says why it may not be tried."""


def ruling(rule: Rule, why: str) -> str:
    return f"The order `{rule}` was ruled out: {why}."


class ProposedPlan(Model):
    """A plan, and the lessons that it will be checked against."""

    plan: Plan
    lessons: tuple[Lesson, ...] = ()
    overridden: tuple[str, ...] = ()
    """Ids of the lessons that apply too, but that these override."""
    brain: Planner = "rules"
    is_settled: bool = False
    """It leaves Claude nothing to decide. An activity says so, and an earlier release's run therefore replays."""
