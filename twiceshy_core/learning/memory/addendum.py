"""A playbook's standing lessons as a document. Each version differs from the last by one item."""

from collections.abc import Iterable
from difflib import unified_diff

from twiceshy_core.learning.effects import Effect
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import InputError


class Addendum:
    def __init__(self, playbook: str, history: Iterable[Lesson]) -> None:
        """`history` is every state that the playbook's lessons have been in, in the order of saving."""
        self._playbook = playbook
        self._changes: list[tuple[str, str | None]] = []
        items: dict[str, str | None] = {}
        for lesson in history:
            if (item := _item(lesson)) != items.get(lesson.id):
                items[lesson.id] = item
                self._changes.append((lesson.id, item))

    @property
    def version(self) -> int:
        """The latest. Version 0 is empty."""
        return len(self._changes)

    def text(self, version: int) -> str:
        if not 0 <= version <= self.version:
            raise InputError(f"the addendum of {self._playbook} has versions 0 to {self.version}, and no {version}")
        items = filter(None, dict(self._changes[:version]).values())
        return "".join(f"{line}\n" for line in (f"# Addendum to {self._playbook}, version {version}", "", *items))

    def diff(self, since: int, version: int) -> str:
        old, new = (self.text(each).splitlines(keepends=True) for each in (since, version))
        return "".join(unified_diff(old, new, f"{self._playbook}@{since}", f"{self._playbook}@{version}"))


def not_in_force(effects: Iterable[Effect]) -> str:
    """For the end of the latest version. It is no part of any version, since it changes with the config."""
    idle = (each for each in effects if each.state in ("overridden", "inapplicable"))
    lines = "".join(f"- {each.lesson.id}: {each.why}\n" for each in idle)
    return lines and f"\n## Not in force now\n\n{lines}"


def _item(lesson: Lesson) -> str | None:
    """One line, so that a diff shows whole items and no lesson's text can pass for another item."""
    if lesson.status not in ("proven", "advice"):
        return None
    lead = f"`{lesson.rule}`" if lesson.rule and lesson.status == "proven" else "Advice"
    return " ".join(f"- {lead}: {lesson.text} ({lesson.id})".split())
