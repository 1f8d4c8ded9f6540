"""Lessons that people add, restore or doubt. With a rule, a person's word counts as proof."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from twiceshy_core.brains.situation import pins_after
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules
from twiceshy_core.learning.lessons import Lesson, LessonStatus, harm, lesson_id
from twiceshy_core.learning.prose import MAX_CHARACTERS
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import InputError
from twiceshy_core.runs import plans
from twiceshy_core.runs.records import Trial
from twiceshy_core.text.redaction import depersonalise


def added(name: str, playbook: Playbook, text: str, rule: str | None, why: str, now: datetime) -> Lesson:
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise InputError(f"a lesson's text takes 1 to {MAX_CHARACTERS} characters, and this has {len(text)}")
    parsed = None if rule is None else rules.parse(rule, playbook)
    if parsed:
        check_pins(parsed, playbook)
    return Lesson(
        id=lesson_id(name, text, str(parsed)),
        playbook=name,
        playbook_version=playbook.version,
        status="proven" if parsed else "advice",
        text=depersonalise(text),
        rule=parsed,
        why=why,
        created_at=now,
    )


def check_pins(rule: Rule, playbook: Playbook) -> None:
    if why := plans.ruled_out(rule, playbook):
        raise InputError(f"`{rule}` is ruled out: {why}; only an edit of the config can change that")


def with_rule(note: Lesson, rule: Rule, playbook: Playbook, trials: Sequence[Trial] = ()) -> Lesson:
    """`trials` are those of the run on which the note was made."""
    if why := plans.ruled_out(rule, playbook, pins_after(trials, playbook)):
        return note.but(status="contested", rule=rule, why=f"{note.why}, but `{rule}` is ruled out: {why}")
    return note.but(status="proven", rule=rule, why=f"{note.why}, read as a rule")


def restores_to(lesson: Lesson, history: Iterable[Lesson] = (), *, run_has_ended: bool = False) -> LessonStatus | None:
    """Restoring takes back a retirement, and proves nothing. Of any other lesson, it is a person's word for it."""
    vouched: LessonStatus = "proven" if lesson.rule else "advice"
    if lesson.status in ("proven", "advice", "provisional"):
        return None
    if lesson.status != "retired":
        return vouched
    earlier = [each.status for each in history if each.status != "retired"]
    status = earlier[-1] if earlier else "provisional" if lesson.failure else vouched
    return "archived" if status == "provisional" and run_has_ended else status


def restored(lesson: Lesson, status: LessonStatus | None, playbook: Playbook, why: str, now: datetime) -> Lesson:
    """It counts as the newest, so that it wins against whatever displaced it."""
    if not status:
        raise InputError(f"lesson {lesson.id} is {lesson.status}, so there is nothing to restore")
    if lesson.rule and (problem := rules.flaw(lesson.rule, playbook)):
        raise InputError(f"lesson {lesson.id} no longer fits the playbook: {problem}")
    if problem := harm(lesson, playbook):
        raise InputError(f"lesson {lesson.id} cannot be restored, for {problem}")
    return lesson.but(status=status, why=why, playbook_version=playbook.version, created_at=now, replaced_by=None)


def contested(lessons: Iterable[Lesson], run_id: str, why: str) -> list[Lesson]:
    """What a run proved, once it has turned out to be broken. People's own notes on it stand."""
    own = (each for each in lessons if each.run_id == run_id and each.failure)
    # One that a guide has replaced is among them, or a revert would bring it back.
    proved = (each for each in own if each.status in ("proven", "advice") or each.replaced_by)
    return [each.but(status="contested", why=why, replaced_by=None) for each in proved]
