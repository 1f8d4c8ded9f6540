"""The brain that needs no model. docs/rules-brain.md tells how it decides."""

from twiceshy_core.brains.diagnosis import candidates, symptoms
from twiceshy_core.brains.diagnosis.candidates import CandidateFix
from twiceshy_core.brains.diagnosis.knowledge import Kind
from twiceshy_core.brains.diagnosis.symptoms import Diagnosis
from twiceshy_core.brains.situation import Insight, Situation
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning import prose
from twiceshy_core.runs.failures import Failure

_VAGUE = 2  # up to this clarity, a plain retry comes before any extra mutating step


def diagnose(situation: Situation) -> Insight:
    failure = _open_failure(situation)
    reading = symptoms.read(failure, situation.ticket.flags, situation.playbook.steps)
    insight = _answer(reading, situation)
    return insight.but(ruled_out=candidates.ruled_out(situation, reading))


def _answer(reading: Diagnosis, situation: Situation) -> Insight:
    failure = reading.failure
    if final := next((each.kind for each in reading.symptoms if each.kind.final), None):
        return Insight(verdict="hand_over", text=f"{final.means} That needs a person.")
    ranked = candidates.ranked(situation, reading)
    strong = _untried_first([each for each in ranked if each.strong], situation)
    person = reading.clearest("person")
    passing = reading.clearest("passing")
    may_retry = not person and failure.kind != "flapping" and _is_new(failure, situation)

    if may_retry and passing and (not strong or passing.weight >= strong[0].clarity):
        return Insight(verdict="retry", text=f"{passing.kind.means} That often passes, so the plan is tried again.")
    may_retry = may_retry and not failure.watched  # users would meet the release again, for as long as a watch takes
    if may_retry and (luck := _bad_luck(reading, situation)):
        return Insight(verdict="retry", text=f"{luck.means} This plan has passed lately, so it is tried again.")
    if strong and (strong[0].clarity > _VAGUE or not may_retry or not _adds_changes(strong[0], situation)):
        return _lesson(strong[0], reading, situation)
    if may_retry and not (situation.added_step_failed or _would_hurt_again(reading)):
        return Insight(verdict="retry", text="Nothing clearly points to a fix, so the same plan is tried again.")
    if guesses := [each for each in ranked if _is_worth_a_guess(each, reading, situation)]:
        return _lesson(guesses[0], reading, situation)
    return Insight(verdict="hand_over", text=_explanation(reading) + _blame(failure, situation))


def _open_failure(situation: Situation) -> Failure:
    """The last failure, unless it was that of a step which a wrong guess added: then the one before."""
    steps = (*situation.plan_with().steps, SMOKE)
    failures = (trial.failure for trial in reversed(situation.trials) if trial.failure)
    return next((each for each in failures if each.stage in steps and each.kind != "outage"), situation.failure)


def _is_new(failure: Failure, situation: Situation) -> bool:
    """Whether a plain retry could still show the failure to be a passing one."""
    seen = sum(trial.failure.signature == failure.signature for trial in situation.trials if trial.failure)
    return failure == situation.failure and seen < 2


def _would_hurt_again(reading: Diagnosis) -> bool:
    """Users would meet a release again whose own message names a cause that does not pass."""
    lasting = reading.clearest("lasting")
    return reading.failure.stage == SMOKE and bool(lasting and lasting.kind.clarity > _VAGUE)


def _bad_luck(reading: Diagnosis, situation: Situation) -> Kind | None:
    """A lesson binds for good, so one lock timeout after a run of passes is not enough. One in a second ticket is."""
    trial = situation.trials[0]
    clearest = reading.symptoms[0].kind if reading.symptoms else None
    if len(situation.trials) > 1 or not (clearest and clearest.comes_and_goes):
        return None
    earlier = [each for each in situation.earlier if each.started_at < trial.started_at]
    recurs = any(each.failure and each.failure.signature == reading.failure.signature for each in earlier)
    return clearest if not recurs and any(each.passed and each.plan == trial.plan for each in earlier) else None


def _was_tried(candidate: CandidateFix, situation: Situation) -> bool:
    plan = situation.effective(situation.plan_with(candidate.rule))
    return any(plan == situation.effective(trial.plan) for trial in situation.trials)


def _untried_first(ranked: list[CandidateFix], situation: Situation) -> list[CandidateFix]:
    """A plan that already failed comes last. Proposing it lets the stop rule name the oscillation.

    A rule that both reorders and adds a mutating step waits until the reorder alone has been tried.
    """
    clearest = max((each.clarity for each in ranked), default=0)
    free = [each.rule for each in ranked if not _adds_changes(each, situation)]

    def doubt(each: CandidateFix) -> tuple[bool, bool, bool]:
        plan = situation.plan_with(each.rule)
        overdoes = each.rule not in free and any(plan.follows(rule, situation.playbook) for rule in free)
        return each.clarity < clearest - 1, _was_tried(each, situation), overdoes

    return sorted(ranked, key=doubt)


def _adds_changes(candidate: CandidateFix, situation: Situation) -> bool:
    return bool(candidates.extra_changes(candidate.rule, situation))


def _is_worth_a_guess(candidate: CandidateFix, reading: Diagnosis, situation: Situation) -> bool:
    """A guess at a flapping check is a retry by another name. A run gets one guess that adds a mutating step."""
    if reading.failure.kind == "flapping" or _was_tried(candidate, situation):
        return False
    if not _adds_changes(candidate, situation):
        return True
    refuted = (lesson.rule for lesson in situation.lessons if lesson.status == "refuted" and lesson.rule)
    guessed = any(candidates.extra_changes(rule, situation) for rule in refuted)
    return not guessed and not reading.clearest("person")


def _lesson(candidate: CandidateFix, reading: Diagnosis, situation: Situation) -> Insight:
    failure = reading.failure
    rule = candidate.rule
    quotes = (candidate.evidence or reading.line, failure.gist, failure.headline)
    texts = [prose.write(failure, rule, line) for line in quotes]
    text = next((each for each in texts if not prose.objection(each, failure)), texts[0])
    return Insight(verdict="lesson", text=text, rule=rule, failure=None if failure == situation.failure else failure)


def _explanation(reading: Diagnosis) -> str:
    if person := reading.clearest("person"):
        return f"{person.kind.means} That needs a person."
    if reading.failure.kind == "flapping":
        return "The smoke test passes only some of the time, and another go would only hide that."
    if reading.failure.watched:
        return "The release failed its watch, and nothing that is left to try in the playbook is described as a fix."
    if reading.failure.precheck:
        return "Nothing that is left to try in the playbook could make the precheck pass."
    if not reading.symptoms:
        return "The error is of no known kind, and nothing that is left to try in the playbook relates to it."
    return f"{reading.symptoms[0].kind.means} Nothing that is left to try in the playbook is described as a fix."


def _blame(failure: Failure, situation: Situation) -> str:
    """A step that a lesson added may be a guard that says no, so only a person may go on without it."""
    for lesson in situation.binding:
        if lesson.status == "proven" and not lesson.guide and failure.step in situation.added_by(lesson):
            return f" A lesson added {failure.step}. If it is wrong: twiceshy lessons retire {lesson.id}"
    return ""
