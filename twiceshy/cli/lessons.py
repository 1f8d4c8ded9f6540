"""`lessons list|show|add|retire|restore|export`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.cli.report import counted
from twiceshy.services.review_records import Library
from twiceshy.services.whoami import operator
from twiceshy_core.learning import curation
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.memory.addendum import Addendum
from twiceshy_core.model import named
from twiceshy_core.workspace import Workspace


def as_json(lesson: Lesson) -> dict[str, Any]:
    fields = lesson.model_dump(include={"id", "playbook", "status", "text", "why"})
    return fields | {"rule": lesson.rule and str(lesson.rule), "workflow_id": lesson.run_id}


class Notebook:
    def __init__(self, config: Path, json: bool) -> None:
        self._workspace = Workspace(config)
        self._json = json
        self._lessons = self._workspace.lessons
        self._playbooks = self._workspace.config.playbooks
        self._library = Library(self._workspace)
        self._lessons.align_with(self._playbooks)

    def list(self, playbook: str | None) -> None:
        lessons = self._lessons.all(playbook and named("playbook", playbook, self._playbooks))
        if self._json:
            print_json([as_json(lesson) for lesson in lessons])
        elif lessons:
            rows = [(e.id, e.playbook, e.status, f"{e.rule}\n{e.text}" if e.rule else e.text) for e in lessons]
            print_rows(console(), *rows, header=("ID", "PLAYBOOK", "STATUS", "LESSON"))
        else:
            print("No lessons yet.")

    def show(self, id: str) -> None:
        record = self._library.lesson(id)
        lesson = record.lesson
        history = record.history
        [figures] = counted(self._workspace).of_lessons(lesson.playbook, [lesson])
        passed = figures.passed.count
        failed = figures.applied - figures.passed.count
        if self._json:
            shown = as_json(lesson) | {"passed": passed, "failed": failed}
            print_json(shown | {"history": [as_json(then) | {"at": at.isoformat()} for at, then in history]})
            return
        rows = [("Lesson", lesson.text), ("Rule", str(lesson.rule or "none, so it is advice only"))]
        rows += [("From", lesson.run_id)] if lesson.run_id else []
        rows += [("Record", f"it bound {passed} trials that passed, and {failed} that failed")] if lesson.rule else []
        rows += [(each.ticket, each.says) for each in record.evidence]
        rows += [(f"{at:%Y-%m-%d %H:%M} UTC", f"{then.status}: {then.why}") for at, then in history]
        console().print(f"{lesson.id} ({lesson.playbook}): {lesson.status}", style="bold")
        print_rows(console(), *rows, indent=2)

    def add(self, playbook: str, text: str, rule: str | None) -> None:
        name = named("playbook", playbook, self._playbooks)
        text = self._workspace.redact(text)
        lesson = curation.added(
            name, self._playbooks[name], text, rule, f"added by {operator().name}", datetime.now(UTC)
        )
        self._lessons.save([lesson])
        self.show(lesson.id)

    def retire(self, id: str, note: str) -> None:
        self.show(self._library.retire(id, operator(), note).id)

    def restore(self, id: str, note: str) -> None:
        self.show(self._library.restore(id, operator(), note).id)

    def export(self, playbook: str, version: int | None = None, since: int | None = None) -> None:
        name = named("playbook", playbook, self._playbooks)
        addendum = Addendum(name, self._lessons.changes(name))
        version = addendum.version if version is None else version
        text = addendum.text(version) if since is None else addendum.diff(since, version)
        if self._json:
            print_json({"playbook": name, "version": version, "since": since, "text": text})
        else:
            print(text, end="")
