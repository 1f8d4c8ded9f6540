"""How trials change lessons: written, grown, refuted, proven, narrowed, contested, archived."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import takewhile

from twiceshy_core.brains.diagnosis import evidence
from twiceshy_core.brains.situation import Insight, ProposedPlan, Situation, ruling
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.learning import bounds, prose
from twiceshy_core.learning.lessons import Lesson, lesson_id, rules_of
from twiceshy_core.learning.rules import LABEL, Order, Setting, fact_value, flaw
from twiceshy_core.model import Model
from twiceshy_core.runs import plans
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Trial
from twiceshy_core.text.redaction import depersonalise


class Reflection(Model):
    insight: Insight
    changed: tuple[Lesson, ...] = ()
    proposal: ProposedPlan | None = None
    """None if the brain sees no safe fix."""


def propose(situation: Situation) -> ProposedPlan:
    followed = {lesson.id: lesson for lesson in situation.in_force}
    overridden = tuple(lesson.id for lesson in situation.binding if lesson.id not in followed)
    return ProposedPlan(plan=situation.plan_with(), lessons=tuple(followed.values()), overridden=overridden)


def after_failure(situation: Situation, diagnose: Callable[[Situation], Insight], now: datetime) -> Reflection:
    """Judge the scratchpad by the last trial, ask the brain, and work out the next plan."""
    if retry := _second_chance(situation, diagnose):
        return Reflection(insight=retry, proposal=_again(propose(situation), situation))
    changed = [*_judged(situation), *_judged_prose(situation)] if situation.failure.kind != "outage" else []
    situation = situation.knowing(*changed)
    if situation.failure.kind == "outage":
        insight = Insight(
            verdict="retry", text="Something that twiceshy itself depends on failed, which teaches nothing."
        )
    elif grown := [lesson for lesson in changed if lesson.status == "provisional"]:
        insight = Insight(verdict="lesson", text=grown[-1].text, rule=grown[-1].rule)
        if diagnose(situation).this_ticket_only:
            changed = [each.but(this_ticket_only=True) if each in grown else each for each in changed]
    elif (insight := _checked(diagnose(situation), situation)).verdict == "lesson":
        changed.append(_new_lesson(insight, situation, now))
    proposal = None if insight.verdict == "hand_over" else propose(situation.knowing(*changed))
    if proposal and not changed:
        proposal = _again(proposal, situation)
    return Reflection(insight=insight, changed=tuple(changed), proposal=proposal)


def after_pass(situation: Situation) -> list[Lesson]:
    """Prove the scratchpad's lessons that the passing plan followed, and settle with the proven ones that it broke."""
    plan = situation.trials[-1].plan
    playbook = situation.playbook
    known = (*situation.trials[-1].lessons, *situation.trials[-1].overridden)
    bound = [lesson for lesson in situation.binding if lesson.id in known]
    proven = {
        lesson.id: lesson.but(status="proven", why="its failure went away and the ticket passed")
        for lesson in bound
        if lesson.status == "provisional" and lesson.rule and situation.exercises(plan, lesson.rule)
        if _only_lessons_changed(situation) and not _untested(lesson, situation) and not lesson.this_ticket_only
    }
    exceptions = rules_of(each for each in bound if each.this_ticket_only and each.status == "provisional")
    settled = []
    for old in bound:
        if old.status != "proven" or not old.rule or plan.follows(old.rule, playbook):
            continue
        if old.rule not in plans.in_force([old.rule, *exceptions], situation.pins, playbook.runbook):
            continue  # one ticket's need says nothing against it
        if not (rivals := _rivals(old, list(proven.values()), bound, situation)):
            continue  # a newer proven lesson outranks it, and this run has shown nothing new
        if fact := _separating_fact(old, situation):
            settled.append(_narrowed(old, fact))
            proven |= {rival.id: _narrowed(rival, fact) for rival in rivals}
        else:
            settled.append(old.but(status="contested", why=f"{situation.ticket.id} passed only against it"))
    unproven = [lesson for lesson in situation.lessons if lesson.status == "provisional" and lesson.id not in proven]
    settled = [lesson for lesson in settled if not lesson.guide]  # only a person changes one
    return [*settled, *proven.values(), *(_cleared(lesson, situation) for lesson in unproven)]


def _only_lessons_changed(situation: Situation) -> bool:
    """If Claude also changed the plan in other ways, nobody can say which change made it pass."""
    if all(trial.brain == "rules" for trial in situation.trials):
        return True
    first = situation.trials[0].plan
    last = situation.trials[-1].plan
    explained = [plans.amended(first, situation.playbook, rules_of(situation.binding), situation.pins)]
    before = situation.but(lessons=tuple(lesson for lesson in situation.lessons if lesson.status == "proven"))
    if situation.effective(first) == situation.effective(before.plan_with()):
        explained.append(situation.plan_with())
    return situation.effective(last) in map(situation.effective, explained)


def _untested(lesson: Lesson, situation: Situation) -> str | None:
    """The step that the lesson is about, if it had run to its end and stayed applied before the lesson was tried."""
    earlier = [*situation.before_resume, *takewhile(lambda trial: lesson.id not in trial.lessons, situation.trials)]
    stayed = {step for trial in earlier for step in _finished(trial) if step in trial.kept}
    if isinstance(rule := lesson.rule, Setting):
        commands = situation.playbook.commands.items()
        users = [name for name, step in commands if rule.param in names_in(*(step.run or step.until or ()))]
        users = [name for name in users if name in situation.trials[-1].plan.steps]
        return users[0] if users and stayed.issuperset(users) else None
    if not isinstance(rule, Order) or not stayed:
        return None
    if lesson.failed_step in rule.steps:  # a declared step that prepares for it ran again, in its new place
        stayed -= situation.playbook.steps.keys() & rule.steps[: rule.steps.index(lesson.failed_step)]
    # In "migrate before backfilled before smoke", a `migrate` that already ran first only marks the place.
    first, *rest = rule.steps
    steps = earlier[-1].plan.steps
    only_marks = first in steps and not set(rest) & set(steps[: steps.index(first)])
    return next((step for step in (rest if only_marks else rule.steps) if step in stayed), None)


def _finished(trial: Trial) -> Iterator[str]:
    return takewhile(lambda step: not trial.failure or step != trial.failure.step, trial.plan.steps)


def _cleared(lesson: Lesson, situation: Situation) -> Lesson:
    if lesson.this_ticket_only:
        return lesson.but(status="archived", why=f"it was for {situation.ticket.id} only, which has passed")
    if step := _untested(lesson, situation):
        return lesson.but(status="archived", why=f"{step} had stayed applied, so the pass did not test it")
    *failed, passed = (situation.effective(trial.plan) for trial in situation.trials)
    if lesson.rule or passed in failed:
        return lesson.but(status="archived", why="the ticket passed, but not provably because of it")
    return lesson.but(status="advice", why="the ticket passed, but with no rule it cannot bind")


def _again(proposal: ProposedPlan, situation: Situation) -> ProposedPlan:
    """A plain retry runs the very plan that failed, whoever made it, unless a lesson has since come to forbid it."""
    last = situation.trials[-1]
    faults = situation.faults(last.plan, proposal.lessons)
    return proposal if faults else proposal.but(plan=last.plan, brain=last.brain)


def _second_chance(situation: Situation, diagnose: Callable[[Situation], Insight]) -> Insight | None:
    """A passing fault in a step that a lesson added says nothing against the lesson, so it gets one plain retry."""
    failure = situation.failure
    again = any(trial.failure and trial.failure.step == failure.step for trial in situation.trials[-2:-1])
    if again or failure.kind == "outage" or not situation.added_step_failed:
        return None
    insight = _checked(diagnose(situation), situation)
    return insight if insight.verdict == "retry" else None


def _judged(situation: Situation) -> Iterator[Lesson]:
    """Scratchpad lessons that the last trial followed, and that did not help."""
    trial = situation.trials[-1]
    failure = situation.failure
    playbook = situation.playbook
    for lesson in situation.binding:
        rule = lesson.rule
        if lesson.status != "provisional" or not rule or not trial.plan.follows(rule, playbook):
            continue
        if not failure.has_signature(lesson.failure):
            if failure.step in situation.added_by(lesson):
                yield lesson.but(status="refuted", why=f"{failure.step}, which it added, failed in {trial.name}")
        elif isinstance(rule, Setting) and (grown := _grown(rule, situation)):
            why = f"{rule.value} was not enough in {trial.name}"
            yield lesson.but(rule=grown, text=prose.write(failure, grown, _requoted(lesson, failure)), why=why)
        else:
            yield lesson.but(status="refuted", why=f"its failure came back in {trial.name}")


def _judged_prose(situation: Situation) -> Iterator[Lesson]:
    for lesson in situation.lessons:
        if lesson.status == "provisional" and not lesson.rule and situation.failure.has_signature(lesson.failure):
            yield lesson.but(status="refuted", why=f"its failure came back in {situation.trials[-1].name}")


def _grown(rule: Setting, situation: Situation) -> Setting | None:
    if rule.op == "=":
        return None
    value = bounds.further(situation.playbook.params[rule.param], rule.value, rule.op)
    return None if value is None else rule.but(value=value)


def _requoted(lesson: Lesson, failure: Failure) -> str:
    """The line that the lesson quotes, as it reads now: its numbers and times will have changed."""
    quote = lesson.text.partition("“")[2].partition("”")[0] or lesson.text
    words = set(quote.split())
    line = max(
        f"{failure.error}\n{failure.new_logs}".splitlines(), key=lambda each: len(words.intersection(each.split()))
    )
    return line[max(line.find(quote[:20]), 0) :]


def _checked(insight: Insight, situation: Situation) -> Insight:
    insight = insight.but(text=depersonalise(insight.text))
    if insight.verdict != "lesson":
        return insight
    problem = prose.objection(insight.text, insight.failure or situation.failure) or (
        insight.rule and flaw(insight.rule, situation.playbook)
    )
    if problem:
        return Insight(verdict="hand_over", text=f"The brain's lesson was refused: {problem}.")
    if insight.rule and (why := evidence.objection(insight.rule, insight.failure or situation.failure, situation)):
        return Insight(verdict="hand_over", text="The brain's lesson was refused.", ruled_out=ruling(insight.rule, why))
    return insight


def _new_lesson(insight: Insight, situation: Situation, now: datetime) -> Lesson:
    trial = situation.trials[-1]
    return Lesson(
        id=lesson_id(situation.run_id, trial.name if trial.rehearsed else trial.number),
        playbook=situation.ticket.playbook,
        playbook_version=situation.playbook.version,
        status="provisional",
        text=insight.text,
        rule=insight.rule,
        this_ticket_only=insight.this_ticket_only,
        why=f"written after {trial.name} of {situation.ticket.id}{', for that ticket only' * insight.this_ticket_only}",
        created_at=now,
        run_id=situation.run_id,
        failure=(insight.failure or situation.failure).signature,
        failed_step=(insight.failure or situation.failure).step,
        facts=situation.facts,
    )


def _rivals(old: Lesson, new: list[Lesson], bound: list[Lesson], situation: Situation) -> list[Lesson]:
    """The new lessons that pushed `old` out of the plan."""
    earlier = [lesson for lesson in bound if lesson.status == "proven"]

    def survives(*lessons: Lesson) -> bool:
        return old.rule in plans.in_force(rules_of([*earlier, *lessons]), situation.pins, situation.playbook.runbook)

    return [] if not survives() else [lesson for lesson in new if not survives(lesson)] or new


def _separating_fact(old: Lesson, situation: Situation) -> str | None:
    """A fact that differs between the old lesson's episode and this one. A kind is likelier than a count or an id."""
    if not old.facts:
        return None
    values = {name: (fact_value(old.facts, name), fact_value(situation.facts, name)) for name in situation.facts}
    values |= {name: (value, fact_value(situation.facts, name)) for name, value in old.facts.items()}
    differing = {name: f"{a}{b}" for name, (a, b) in values.items() if a is not None and b is not None and a != b}

    def doubt(name: str) -> tuple[bool, bool, bool]:
        return name == "environment", name.startswith(LABEL), any(each.isdigit() for each in differing[name])

    return min(differing, key=doubt, default=None)


def _narrowed(lesson: Lesson, fact: str) -> Lesson:
    assert lesson.rule
    rule = lesson.rule.but(when=lesson.rule.when | {fact: fact_value(lesson.facts, fact)})
    return lesson.but(rule=rule, why=f"narrowed by {fact}, which separates it from an opposite lesson")
