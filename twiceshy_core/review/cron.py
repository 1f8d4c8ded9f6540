"""What a cron expression means, and how to say the same to Temporal, whose cron is not quite cron's."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from cronsim import CronSim, CronSimError

from twiceshy_core.text.quoting import quoted


class _Field(NamedTuple):
    name: str
    first: int
    size: int
    names: str = ""

    def number(self, word: str) -> int:
        return self.first + self.names.split().index(word) if word.isalpha() else int(word)


_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_FIELDS = (
    _Field("minute", 0, 60),
    _Field("hour", 0, 24),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of week", 0, 7, "sun mon tue wed thu fri sat"),
)
_VALUE = "[0-9]+|[a-z]{3}"
# cronsim also reads `L` and a step of a step, which Temporal does not.
_PART = re.compile(rf"(?:\*|(?P<start>{_VALUE})(?:-(?P<end>{_VALUE}))?)(?:/(?P<step>[0-9]{{1,2}}))?|(?:{_VALUE})#[1-5]")
_EITHER = (
    "it names days of the month and days of the week, so it runs on either, as cron does. In 0.3.0 it ran only on "
    "days that were both. For a month's first Monday, write something like 0 6 * * mon#1"
)


def checked(text: str) -> str:
    """It lets a `flaw` pass, because a config that an earlier release took must not stop deployments."""
    words = text.lower().split()
    expression = " ".join(words)
    if expression in _NICKNAMES:
        return expression
    if len(words) != len(_FIELDS) or len(text) > 200:
        raise ValueError(
            f"{quoted(text)} is not a cron expression; write minute, hour, day of month, month and day of week, "
            "such as '0 22 * * *'"
        )
    for field, part in _parts(expression):
        if not _is_valid(field, part):
            values = f"{field.first} to {field.first + field.size - 1}"
            raise ValueError(f"{quoted(part)} is no {field.name}; use * or {values}, in lists, ranges or steps")
    if "#" in words[4] and words[2] != "*":
        raise ValueError("with a # in the day of week, the day of month must be *")
    return expression


def flaw(expression: str) -> str | None:
    """Why it does not do what it seems to say."""
    for field, part in _parts(expression):
        if int(part.partition("/")[2] or 1) > field.size:
            return (
                f"{quoted(part)} picks only one {field.name}, because a step starts again after {field.size}; "
                "list the values that you want"
            )
    return None if times(expression, datetime.now(UTC), 1) else "that date never comes, so no review is ever started"


def caveat(expression: str) -> str | None:
    """What to tell whoever has this schedule."""
    return flaw(expression) or (_EITHER if _is_either(_words(expression)) else None)


def times(expression: str, after: datetime, count: int) -> list[datetime]:
    """The next ones, in the zone of `after`."""
    with suppress(CronSimError):  # how it refuses a date that never comes
        # Given seconds, cronsim takes a change of the clocks as Temporal does.
        return list(islice(CronSim(" ".join(["0", *_words(expression)]), after), count))
    return []


def for_temporal(expression: str) -> list[str]:
    """Temporal runs when any of these matches, and one matches only when both of its days do."""
    minute, hour, day, month, weekday = words = _words(expression)
    if _is_either(words):
        days = [(day, "*"), ("*", weekday)]
    elif "#" in weekday:
        parts = (part.partition("#") for part in weekday.split(","))
        days = [(_week(int(number)) if number else "*", name) for name, _, number in parts]
    else:
        days = [(day, weekday)]
    return [f"{minute} {hour} {of_month} {month} {of_week}" for of_month, of_week in days]


def _week(number: int) -> str:
    return f"{7 * number - 6}-{min(7 * number, 31)}"


def _is_either(words: list[str]) -> bool:
    return not words[2].startswith("*") and not words[4].startswith("*")


def _parts(expression: str) -> list[tuple[_Field, str]]:
    words = _NICKNAMES.get(expression, expression).split()
    return [(field, part) for field, word in zip(_FIELDS, words, strict=True) for part in word.split(",")]


def _words(expression: str) -> list[str]:
    parts = _parts(expression)
    return [",".join(_unwrapped(field, part) for each, part in parts if each == field) for field in _FIELDS]


def _unwrapped(field: _Field, part: str) -> str:
    """A range that goes round the end, such as sat-sun or 22-2, as a list. Neither cronsim nor Temporal reads one."""
    found = _PART.fullmatch(part)
    if not found or not found["end"] or (start := field.number(found["start"])) <= (end := field.number(found["end"])):
        return part
    numbers = range(start, end + field.size + 1, int(found["step"] or 1))
    return ",".join(str((number - field.first) % field.size + field.first) for number in numbers)


def _is_valid(field: _Field, part: str) -> bool:
    """Each field is read alone, and so is each end of a range, which may then be in either order."""
    if not _PART.fullmatch(part):
        return False
    try:
        for piece in part.split("-"):
            CronSim(" ".join(piece if each == field else "*" for each in _FIELDS), datetime.now(UTC))
    except CronSimError:
        return False
    return True
