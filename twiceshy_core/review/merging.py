"""Merges lessons that say the same, so that the addendum stays short. No plan changes."""

import re
from collections.abc import Iterator, Sequence

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.review import differences


def groups(lessons: Sequence[Lesson]) -> Iterator[tuple[Lesson, list[Lesson]]]:
    """Of one playbook's lessons, oldest first: each that stays, with the older ones that it makes needless.

    Only a newer lesson takes in an older one, since age decides between rules that contradict each other.
    """
    kept: dict[object, tuple[Lesson, list[Lesson]]] = {}
    ruled: list[object] = []
    for lesson in reversed(lessons):
        if lesson.status not in ("proven", "advice"):
            continue
        rule = lesson.rule
        key: object = (lesson.playbook_version, str(rule) if rule else _said(lesson.text))
        if rule and key not in kept:
            wider = (each for each in ruled if _takes_in(kept[each][0], lesson))
            if (key := next(wider, key)) not in kept:
                ruled.append(key)
        if key in kept:
            kept[key][1].append(lesson)
        else:
            kept[key] = (lesson, [])
    return (group for group in kept.values() if group[1])


def merged(lesson: Lesson, into: Lesson) -> Lesson:
    return lesson.but(status="retired", why=f"a review merged it into lesson {into.id}", replaced_by=into.id)


def _takes_in(newer: Lesson, older: Lesson) -> bool:
    assert newer.rule and older.rule
    is_peer = newer.playbook_version == older.playbook_version and newer.rule.when == older.rule.when
    return is_peer and differences.covers(newer.rule, older.rule)


def _said(text: str) -> tuple[str, ...]:
    """Order matters: "A before B" has the words of "B before A"."""
    return tuple(re.findall(r"\w+", text.casefold()))
