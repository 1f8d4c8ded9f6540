"""`teach`, and `lessons list|show|add|retire|restore|export`."""

import sys
from pathlib import Path
from typing import Any

from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.cli.report import count_runs
from twiceshy.services.local import Services, open_services
from twiceshy.services.whoami import operator
from twiceshy_core.learning.lessons import Lesson


def as_json(lesson: Lesson) -> dict[str, Any]:
    fields = lesson.model_dump(include={"id", "playbook", "status", "text", "why"})
    return fields | {"rule": lesson.rule and str(lesson.rule), "workflow_id": lesson.run_id}


def list_lessons(config: Path, playbook: str | None, json: bool) -> None:
    lessons = open_services(config).lessons.all(playbook)
    if json:
        print_json([as_json(lesson) for lesson in lessons])
    elif lessons:
        rows = [(e.id, e.playbook, e.status, f"{e.rule}\n{e.text}" if e.rule else e.text) for e in lessons]
        print_rows(console(), *rows, header=("ID", "PLAYBOOK", "STATUS", "LESSON"))
    else:
        print("No lessons yet.")


def show(config: Path, id: str, json: bool) -> None:
    _print(open_services(config), id, json)


def add(config: Path, playbook: str, text: str, rule: str | None, json: bool) -> None:
    services = open_services(config)
    _print(services, services.lessons.add(playbook, text, rule, operator()).id, json)


def teach(config: Path, playbook: str, text: str, json: bool) -> None:
    services = open_services(config)
    taught = services.lessons.teach(playbook, text, operator())
    if taught.problem:
        print(taught.problem, file=sys.stderr)
    if not taught.lesson.rule:
        print("It is kept as advice. To enforce it, use `twiceshy lessons add` with --rule.", file=sys.stderr)
    _print(services, taught.lesson.id, json)


def retire(config: Path, id: str, note: str, json: bool) -> None:
    services = open_services(config)
    _print(services, services.lessons.retire(id, operator(), note).id, json)


def restore(config: Path, id: str, note: str, json: bool) -> None:
    services = open_services(config)
    _print(services, services.lessons.restore(id, operator(), note).id, json)


def export(
    config: Path, playbook: str, version: int | None = None, since: int | None = None, json: bool = False
) -> None:
    addendum = open_services(config).lessons.addendum(playbook, version, since)
    if json:
        print_json(addendum.model_dump())
    else:
        print(addendum.text, end="")


def _print(services: Services, id: str, json: bool) -> None:
    record = services.lessons.record(id)
    lesson = record.lesson
    count_runs(services)
    [figures] = services.reports.of_lessons(lesson.playbook, [lesson])
    passed = figures.passed.count
    failed = figures.applied - figures.passed.count
    if json:
        history = [as_json(then) | {"at": at.isoformat()} for at, then in record.history]
        print_json(as_json(lesson) | {"passed": passed, "failed": failed, "history": history})
        return
    rows = [("Lesson", lesson.text), ("Rule", str(lesson.rule or "none, so it is advice only"))]
    rows += [("From", lesson.run_id)] if lesson.run_id else []
    rows += [("Record", f"it bound {passed} trials that passed, and {failed} that failed")] if lesson.rule else []
    rows += [(each.ticket, each.says) for each in record.evidence]
    rows += [(f"{at:%Y-%m-%d %H:%M} UTC", f"{then.status}: {then.why}") for at, then in record.history]
    console().print(f"{lesson.id} ({lesson.playbook}): {lesson.status}", style="bold")
    print_rows(console(), *rows, indent=2)
