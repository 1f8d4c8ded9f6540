"""A run's own lessons: the newest in full, and the rest in a line each."""

from collections.abc import Sequence

from twiceshy_core.config.settings import MemorySettings
from twiceshy_core.learning.lessons import Lesson

_CHARACTERS_PER_TOKEN = 4


def condensed(lessons: Sequence[Lesson], settings: MemorySettings) -> tuple[tuple[Lesson, ...], str]:
    """Of lessons given oldest first, those that fit and a summary of the others. The newest always fits."""
    kept = lessons[-settings.scratchpad_lessons :]
    while len(kept) > 1 and sum(len(each.text) for each in kept) > settings.scratchpad_tokens * _CHARACTERS_PER_TOKEN:
        kept = kept[1:]
    return tuple(kept), "\n".join(dict.fromkeys(map(_line, lessons[: len(lessons) - len(kept)])))


def _line(lesson: Lesson) -> str:
    if lesson.rule:
        return f"- {lesson.status}: `{lesson.rule}`"
    text = " ".join(lesson.text.split())
    return f"- {lesson.status}, no rule: {text if len(text) <= 120 else text[:119] + '…'}"
