"""A retest tries a ticket on a copy without one costly rule. This chooses the rule, and says what a pass would show."""

from collections.abc import Callable, Iterator, Sequence

from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.config.steps import MIGRATE, SMOKE
from twiceshy_core.learning.effects import source
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.retest_results import shows_need
from twiceshy_core.learning.rules import Rule, Setting
from twiceshy_core.review import differences
from twiceshy_core.runs import rehearsals
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Report, Retest, Run, Trial
from twiceshy_core.runs.risk import is_backup

_MOST_IN_DOUBT = 3  # retests of a rule whose passes cannot count
# Kinds of failure that need no traffic, locks or load. The second group needs the real database's schema and rows.
_OF_THE_REVISION = {"assets_missing", "translations_missing"}
_OF_THE_DATABASE = {"data_violates_constraint", "duplicate_rows", "history_conflict", "nulls_remain"}
# These come back in time, and until then a copy inherits the remedy from the real deployments.
_KEPT_AWAY = {"missing_partition", "missing_reference_data", "view_not_populated"}
Origin = tuple[Lesson, Report]
"""A lesson that a failure taught, and the run in which it did."""


def is_due(latest: Sequence[Run], every: int) -> bool:
    """`latest` are the runs that have ended in the environment, newest first."""
    since = latest[: every - 1]
    return len(since) == every - 1 and not any(run.retest for run in since)


def choose(
    situation: Situation, rehearsed: Trial, past: Sequence[Retest], origins: Callable[[Rule], Sequence[Origin]]
) -> Retest | None:
    """Of the rules that this ticket can test, the one that has been retested least. `rehearsed` passed on a copy."""
    if rehearsed.plan != situation.plan_with():  # nobody knows what its planner would do without a rule
        return None
    found = []
    for lesson in situation.in_force:
        own = [each for each in past if each.rule == lesson.rule]
        if lesson.status != "proven" or not lesson.rule or any(shows_need(each, lesson.rule) for each in past):
            continue
        retest = _retest(lesson, situation, rehearsed, origins)
        if retest and not (retest.doubt and sum(bool(each.doubt) for each in own) >= _MOST_IN_DOUBT):
            found.append((len(own), retest))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def behind(rule: Rule, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those that a failure taught and a pass proved, and that the rule is or has taken in."""
    proved = (each for each in lessons if each.failure and (each.status == "proven" or each.replaced_by))
    return [each for each in proved if each.rule and differences.covers(rule.but(when={}), each.rule)]


def _retest(
    lesson: Lesson, situation: Situation, rehearsed: Trial, origins: Callable[[Rule], Sequence[Origin]]
) -> Retest | None:
    rule = lesson.rule
    rehearsal = situation.playbook.environments[situation.ticket.environment].rehearsal
    assert rule and rehearsal
    without = situation.but(lessons=tuple(each for each in situation.lessons if each.id != lesson.id))
    plan = without.plan_with()
    costs = _costs(rule, rehearsed.plan, plan, situation, rehearsal)
    if not costs or not situation.exercises(rehearsed.plan, rule) or without.faults(plan, without.binding):
        return None
    taught = origins(rule)
    if not all(_is_alike(situation, earlier) for earlier, _ in taught):
        return None
    doubt = next(_doubts(costs, taught, situation, rehearsal), "")
    migrate = situation.playbook.migrate
    about = {*differences.steps_in([rule]), *(earlier.failed_step for earlier, _ in taught)}
    needs_migration = MIGRATE in about or any(report.run.has_migrated for _, report in taught)
    needs_migration |= bool(migrate and costs & names_in(*migrate.run or ()))
    if needs_migration and situation.facts.get("migration") in ("none", "ahead"):
        return None
    if needs_migration and not (doubt or (migrate and migrate.current)):
        doubt = "`migrate` has no `current` to show whether the ticket has a migration"
    trial = Trial(number=1, rehearsed=True, is_retest=True, plan=plan, started_at=rehearsed.started_at)
    return Retest(
        source=source(lesson),
        rule=rule,
        beside=tuple(str(each.rule) for each in without.in_force),
        trial=trial.but(left_out=rehearsals.left_out(plan, situation.ticket, rehearsal)),
        doubt=doubt,
        needs_migration=needs_migration,
    )


def _costs(rule: Rule, usual: Plan, without: Plan, situation: Situation, rehearsal: Rehearsal) -> set[str]:
    """The mutating steps that the rule adds, or the number that it raises. Empty unless the copy can try it without."""
    playbook = situation.playbook
    if rehearsals.on_copy(usual, playbook, rehearsal) == rehearsals.on_copy(without, playbook, rehearsal):
        return set()
    if isinstance(rule, Setting):
        param = playbook.params[rule.param]
        is_raised = not param.choices and float(usual.value(rule.param, playbook)) > float(param.usual)
        return {rule.param} if is_raised and rule.param not in without.params else set()
    gone = set(usual.steps) - set(without.steps)
    steps = {name: playbook.commands[name] for name in gone if name in playbook.commands}
    is_whole = differences.subjects(rule) - set(playbook.runbook_with_flags) <= gone  # no other rule adds part of it
    if not is_whole or not all(map(rehearsal.includes, {*gone, *rule.steps} - {SMOKE})):
        return set()
    if any(is_backup(name, step) for name, step in steps.items()):  # a pass says nothing about needing one
        return set()
    return {name for name, step in steps.items() if step.run}


def _is_alike(situation: Situation, taught: Lesson) -> bool:
    """Whether this is the same kind of release as the one that failed."""
    declared = taught.facts.keys() & situation.playbook.facts.keys()
    return all(taught.facts[name] == situation.facts.get(name) for name in declared)


def _doubts(costs: set[str], taught: Sequence[Origin], situation: Situation, rehearsal: Rehearsal) -> Iterator[str]:
    """Why the copy might pass although the rule is needed."""
    explained = {name for lesson, _ in taught if lesson.rule for name in differences.subjects(lesson.rule)}
    if not costs <= explained:
        yield "no failure on record says what it is for"
    for lesson, report in taught:
        ticket = report.run.ticket
        failed = [each for each in report.attempts if each.failure and each.failure.has_signature(lesson.failure)]
        if not failed:
            yield "no failure on record says what it is for"
        elif ticket.environment != situation.ticket.environment:
            yield f"its failure was in {ticket.environment}, and this is a copy of {situation.ticket.environment}"
        elif ticket.flags and not situation.ticket.flags:
            yield f"{ticket.id}, which taught it, set flags, and this ticket sets none"
        else:
            yield from (why for trial in failed if (why := _why_hidden(trial, report, situation, rehearsal)))


def _why_hidden(trial: Trial, report: Report, situation: Situation, rehearsal: Rehearsal) -> str | None:
    """Why the copy might not have shown this trial's failure."""
    failure = trial.failure
    assert failure
    ticket = report.run.ticket
    is_run = failure.step in (*situation.effective(situation.plan_with()).steps, SMOKE)
    if failure.precheck or failure.watched or not (is_run and rehearsal.includes(failure.step)):
        return f"the copy does not run what failed in {ticket.id} ({failure.subject})"
    kinds = {each.kind.name for each in symptoms.read(failure, (), ()).symptoms if each.kind.clarity > 1}
    if kinds & _KEPT_AWAY:
        return "the copy still has what the rule's step did in earlier deployments"
    if trial.rehearsed:
        return None
    if any(each.passed and each.plan == trial.plan and failure.step not in each.left_out for each in report.rehearsals):
        return f"{ticket.id} passed on a copy, and then failed for real"
    shown = _OF_THE_REVISION | (_OF_THE_DATABASE if rehearsals.has_every_row(rehearsal) else set())
    if failure.kind != "error" or failure.targets or not kinds or not kinds <= shown:
        return f"the failure of {ticket.id} was never seen on a copy, and may need traffic, locks or real state"
    return None
