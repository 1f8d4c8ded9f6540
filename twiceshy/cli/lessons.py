"""`teach`, and `lessons list|show|add|retire|restore|export`."""

from pathlib import Path

from twiceshy.api import lessons
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows, say
from twiceshy_core.learning.effects import label


def list_lessons(config: Path, playbook: str | None, json: bool) -> None:
    found = open_backend(config).every(lessons.list_lessons(playbook))
    if json:
        print_json([each.model_dump() for each in found])
    elif found:
        rows = [(e.id, e.playbook, label(e.status, e.effect), _in_brief(e)) for e in found]
        print_rows(console(), *rows, header=("ID", "PLAYBOOK", "STATUS", "LESSON"))
    else:
        print("No lessons yet.")


def show(config: Path, id: str, json: bool) -> None:
    _print(open_backend(config).call(lessons.show_lesson(id)), json)


def add(config: Path, playbook: str, text: str, rule: str | None, json: bool) -> None:
    _print(open_backend(config).call(lessons.add_lesson(playbook, text, rule)), json)


def teach(config: Path, playbook: str, text: str, json: bool) -> None:
    taught = open_backend(config).call(lessons.teach_lesson(playbook, text))
    if taught.problem:
        say(taught.problem)
    if not taught.rule:
        say("It is kept as advice. To enforce it, use `twiceshy lessons add` with --rule.")
    _print(taught, json)


def retire(config: Path, id: str, note: str, json: bool) -> None:
    _print(open_backend(config).call(lessons.retire_lesson(id, note)), json)


def restore(config: Path, id: str, note: str, json: bool) -> None:
    _print(open_backend(config).call(lessons.restore_lesson(id, note)), json)


def export(
    config: Path, playbook: str, version: int | None = None, since: int | None = None, json: bool = False
) -> None:
    addendum = open_backend(config).call(lessons.show_addendum(playbook, version, since))
    if json:
        print_json(addendum.model_dump())
    else:
        print(addendum.text, end="")


def _in_brief(lesson: lessons.CurrentLesson) -> str:
    is_notable = label(lesson.status, lesson.effect) != lesson.status or lesson.overridden_by or lesson.imposed_by
    return "\n".join(filter(None, [lesson.rule, lesson.text, lesson.effect_why if is_notable else None]))


def _print(lesson: lessons.ShownLesson, json: bool) -> None:
    if json:
        history = [then.model_dump() | {"at": then.at.isoformat()} for then in lesson.history]
        print_json(lesson.model_dump(exclude={"evidence", "problem"}) | {"history": history})
        return
    rows = [("Lesson", lesson.text), ("Rule", lesson.rule or "none, so it is advice only")]
    rows += [("From", lesson.workflow_id)] if lesson.workflow_id else []
    if lesson.rule:
        record = f"it bound {lesson.passed} trials that passed, and {lesson.failed} that failed"
        record += f" ({lesson.incidents} by becoming an incident)" if lesson.incidents else ""
        rows += [("Effect", lesson.effect_why), ("Record", record)]
    rows += [(each.ticket, each.says) for each in lesson.evidence]
    rows += [(f"{then.at:%Y-%m-%d %H:%M} UTC", f"{then.status}: {then.why}") for then in lesson.history]
    console().print(f"{lesson.id} ({lesson.playbook}): {label(lesson.status, lesson.effect)}", style="bold")
    print_rows(console(), *rows, indent=2)
