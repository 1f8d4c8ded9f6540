"""Checks a cron expression when it is written. Temporal, which reads it, would say nothing until a worker starts."""

import re

from twiceshy_core.text.quoting import quoted

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = (
    ("minute", 0, 59, ()),
    ("hour", 0, 23, ()),
    ("day of month", 1, 31, ()),
    ("month", 1, 12, _MONTHS),
    ("day of week", 0, 7, _DAYS),
)


def checked(text: str) -> str:
    words = text.lower().split()
    if words in (["@hourly"], ["@daily"], ["@weekly"], ["@monthly"]):
        return words[0]
    if len(words) != len(_FIELDS) or len(text) > 200:
        raise ValueError(
            f"{quoted(text)} is not a cron expression; write minute, hour, day of month, month and day of week, "
            "such as '0 22 * * *'"
        )
    for word, (field, low, high, names) in zip(words, _FIELDS, strict=True):
        values = {name: low + index for index, name in enumerate(names)}
        values |= {spelt: number for number in range(low, high + 1) for spelt in (f"{number}", f"{number:02}")}
        for part in word.split(","):
            found = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/[1-9][0-9]?)?", part)
            ends = [values.get(end, -1) for end in found.groups() if end] if found else [-1]
            if -1 in ends or ends != sorted(ends):
                raise ValueError(f"{quoted(part)} is no {field}; use * or {low} to {high}, in lists, ranges or steps")
    return " ".join(words)
