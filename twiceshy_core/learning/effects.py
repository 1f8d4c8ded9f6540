"""What binds a playbook now, and why. It asks the functions that make a run's plan, so the two cannot disagree."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning.lessons import Lesson, candidates, in_force, misfit, rules_of
from twiceshy_core.learning.rules import Order, Rule, fact_value, flaw
from twiceshy_core.model import Model, unknown
from twiceshy_core.review import differences
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan

State = Literal["in_force", "overridden", "duplicate", "inapplicable", "none"]
_Facts = Mapping[str, str]


class Effect(Model):
    """What a lesson, or a skill's rule, does to the plans of new tickets."""

    lesson: Lesson
    state: State
    """`none` if its status already says that it binds nothing."""
    why: str
    overridden_by: tuple[Lesson, ...] = ()
    """For one that is in force, these override it on some tickets."""
    imposed_by: tuple[Lesson, ...] = ()
    """What makes plans follow its rule, although it does not."""

    @property
    def label(self) -> str:
        return label(self.lesson.status, self.state)

    @property
    def is_notable(self) -> bool:
        """Whether its status alone would mislead."""
        return self.state not in ("in_force", "none") or bool(self.overridden_by or self.imposed_by)

    @property
    def imposition(self) -> str:
        return _imposition(self.lesson, self.imposed_by)


def label(status: str, state: State) -> str:
    """The word that people are shown. "Proven" is kept for what also binds."""
    return status if state in ("in_force", "none") else state


class Effects:
    def __init__(
        self, playbook: Playbook, known: Sequence[Lesson], facts: _Facts | None = None, runbook: Sequence[str] = ()
    ) -> None:
        """`known` is what a new run recalls. With one ticket's facts and runbook, the answers are for that ticket."""
        self._playbook = playbook
        self._known = known
        self._facts = facts
        self._runbook = Plan(steps=tuple(runbook) or playbook.runbook_with_flags)
        self._candidates = [each for each in candidates(known, playbook) if not self._never_applies(_rule(each))]
        self._conditions = list({str(_rule(each).when): _rule(each).when for each in self._candidates}.values())
        self._in_force: dict[frozenset[tuple[str, str]], dict[str, Lesson]] = {}

    def all(self) -> list[Effect]:
        """Of all that a run recalls, the newest first."""
        return [self.of(each) for each in sorted(self._known, key=lambda each: each.created_at)[::-1]]

    def plan(self) -> Plan:
        """The ticket's or, with none, that of a ticket which meets no rule's condition."""
        return self._plan(self._binding(self._facts or {}).values())

    def of(self, lesson: Lesson) -> Effect:
        rule = lesson.rule
        if not rule:
            return Effect(lesson=lesson, state="none", why="It has no rule, so it binds no plan.")
        if lesson.status == "provisional":
            return self._unbound(lesson, "none", "It is unproven, so it binds only the run that wrote it.")
        if lesson.status != "proven":
            return self._unbound(lesson, "none", "It binds no plan.")
        if why := misfit(lesson, self._playbook) or self._never_applies(rule):
            why = f"It binds no plan, because it does not fit the playbook: {why}"
            return Effect(lesson=lesson, state="inapplicable", why=why + "." * (not why.endswith("?")))
        if any(each.id == lesson.id for each in self._candidates):
            return self._of_candidate(lesson)
        if lesson.guide:
            return self._unbound(lesson, "inapplicable", f"This version of {lesson.guide} was replaced or reverted.")
        return self._of_duplicate(lesson)

    def _of_candidate(self, lesson: Lesson) -> Effect:
        rule = _rule(lesson)
        if self._facts is not None and not rule.applies(self._facts):
            has = {name: fact_value(self._facts, name) or "nothing" for name in rule.when}
            return Effect(lesson=lesson, state="inapplicable", why=f"This ticket has {_said(has)}.")
        cases = self._cases(rule)
        won = [case for case in cases if lesson.id in self._binding(case)]
        lost = [case for case in cases if case not in won]
        rivals = tuple({each.id: each for case in lost for each in self._rivals(lesson, case)}.values())
        winner = _names(rivals) or "the playbook's pins"
        if not won:
            why = f"It binds no plan, because it is overridden by {winner}."
            return Effect(lesson=lesson, state="overridden", why=why, overridden_by=rivals)
        why = f"It binds {self._reach(rule)}."
        if cases[0] in lost:
            why = f"It binds only when {_any_of(won)}. Otherwise it is overridden by {winner}."
        elif lost:
            why = f"It binds {self._reach(rule)}, except when {_any_of(lost)}. Then it is overridden by {winner}."
        return Effect(lesson=lesson, state="in_force", why=why, overridden_by=rivals)

    def _of_duplicate(self, lesson: Lesson) -> Effect:
        """Of the proven lessons that have one rule, a run recalls only the newest."""
        newest = [each for each in self._candidates if each.rule == lesson.rule and not each.guide]
        if not newest:
            return self._unbound(lesson, "inapplicable", "It binds no plan.")
        theirs = self._of_candidate(newest[-1])
        if theirs.state != "in_force":
            return theirs.but(lesson=lesson)
        why = f"The newer lesson {newest[-1].id} has the same rule, and binds in its place."
        return Effect(lesson=lesson, state="duplicate", why=why, imposed_by=(newest[-1],))

    def _unbound(self, lesson: Lesson, state: State, why: str) -> Effect:
        """Plans may follow its rule all the same."""
        rule = _rule(lesson)
        if flaw(rule, self._playbook):
            return Effect(lesson=lesson, state=state, why=why)
        bindings = [list(self._binding(case).values()) for case in self._cases(rule)]
        imposing = tuple({each.id: each for binding in bindings for each in self._imposing(rule, binding)}.values())
        if imposing:
            why += f" {_imposition(lesson, imposing)}"
        elif self._follows(rule, bindings[0]):
            why += f" The playbook follows `{rule}` by itself."
        return Effect(lesson=lesson, state=state, why=why, imposed_by=imposing)

    def _imposing(self, rule: Rule, binding: list[Lesson]) -> list[Lesson]:
        """Those that say the same, or else those that bring it about, each by itself or together."""
        same = [each for each in binding if differences.covers(_rule(each).but(when={}), rule)]
        if same or self._follows(rule, []) or not self._follows(rule, binding):
            return same
        alone = [each for each in binding if self._follows(rule, [each])]
        return alone or [each for each in binding if not self._follows(rule, _without(each, binding))]

    def _cases(self, rule: Rule) -> list[_Facts]:
        """The kinds of ticket that matter to a rule: its own condition, and then that with each other rule's."""
        if self._facts is not None:
            return [self._facts]
        joined = [other | rule.when for other in self._conditions if other | rule.when == rule.when | other]
        return list({frozenset(case.items()): case for case in (rule.when, *joined)}.values())

    def _binding(self, case: _Facts) -> dict[str, Lesson]:
        if (key := frozenset(case.items())) not in self._in_force:
            applying = [each for each in self._candidates if self._applies(_rule(each), case)]
            found = in_force(applying, self._playbook.pins, self._runbook.steps)
            self._in_force[key] = {each.id: each for each in found}
        return self._in_force[key]

    def _applies(self, rule: Rule, case: _Facts) -> bool:
        """A ticket that does not mention a label lacks it. A kind of ticket that does not mention it may have it."""
        return rule.when.items() <= case.items() if self._facts is None else rule.applies(case)

    def _never_applies(self, rule: Rule) -> str | None:
        environment = rule.when.get("environment")
        is_gone = environment and environment not in self._playbook.environments
        return unknown("environment", str(environment), self._playbook.environments) if is_gone else None

    def _rivals(self, lesson: Lesson, case: _Facts) -> list[Lesson]:
        """Those that contradict it, each by itself or else together."""

        def survives(others: Iterable[Lesson]) -> bool:
            return lesson in in_force([lesson, *others], self._playbook.pins, self._runbook.steps)

        binding = self._binding(case).values()
        alone = [each for each in binding if not survives([each])]
        return alone or [each for each in binding if survives(_without(each, binding))]

    def _reach(self, rule: Rule) -> str:
        if isinstance(rule, Order) and rule.steps[-1] not in (*self._steps_with(rule), SMOKE):
            return f"only plans that have {rule.steps[-1]}, which is not in the runbook"
        if self._facts is not None:
            return "this ticket"
        return f"tickets with {_said(rule.when)}" if rule.when else "every ticket"

    def _steps_with(self, rule: Rule) -> tuple[str, ...]:
        return self._plan(self._binding(self._cases(rule)[0]).values()).steps

    def _plan(self, lessons: Iterable[Lesson]) -> Plan:
        return plans.amended(self._runbook, self._playbook, rules_of(lessons))

    def _follows(self, rule: Rule, lessons: Iterable[Lesson]) -> bool:
        """In earnest, and not because a step is absent."""
        plan = self._plan(lessons)
        return plan.follows(rule, self._playbook) and differences.steps_in([rule]) <= {*plan.steps, SMOKE}


def source(lesson: Lesson) -> str:
    return f"skill {lesson.guide}" if lesson.guide else f"lesson {lesson.id}"


def _rule(lesson: Lesson) -> Rule:
    assert lesson.rule
    return lesson.rule


def _without(lesson: Lesson, lessons: Iterable[Lesson]) -> list[Lesson]:
    return [each for each in lessons if each.id != lesson.id]


def _imposition(lesson: Lesson, imposing: Sequence[Lesson]) -> str:
    return f"`{lesson.rule}` is still imposed by {_names(imposing, lesson.rule)}." if imposing else ""


def _names(lessons: Iterable[Lesson], said: Rule | None = None) -> str:
    """Each with its rule, unless that has just been `said`."""
    return " and ".join(source(each) + f" (`{each.rule}`)" * (each.rule != said) for each in lessons)


def _said(facts: _Facts) -> str:
    return " and ".join(f"`{name} = {value}`" for name, value in facts.items())


def _any_of(cases: Iterable[_Facts]) -> str:
    return ", or ".join(map(_said, cases))
