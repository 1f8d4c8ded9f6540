"""Checks a cron expression as it is set. Temporal, which runs it, would say nothing until a worker starts."""

import re
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from twiceshy_core.text.quoting import quoted

_NICKNAMES = ("@hourly", "@daily", "@weekly", "@monthly")
_FIELDS = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day of month": "1 to 31",
    "month": "1 to 12",
    "day of week": "0 to 7",
}
# cronsim also reads `L`, `#` and a step of a step, which Temporal does not.
_KNOWN_TO_TEMPORAL = re.compile(r"([*0-9-]|[a-z]{3})+(/[0-9]{1,2})?")


def checked(text: str) -> str:
    words = text.lower().split()
    expression = " ".join(words)
    if expression in _NICKNAMES:
        return expression
    if len(words) != len(_FIELDS) or len(text) > 200:
        raise ValueError(
            f"{quoted(text)} is not a cron expression; write minute, hour, day of month, month and day of week, "
            "such as '0 22 * * *'"
        )
    for field, word in zip(_FIELDS, words, strict=True):
        for part in word.split(","):
            if not _is_valid(field, part):
                raise ValueError(f"{quoted(part)} is no {field}; use * or {_FIELDS[field]}, in lists, ranges or steps")
    return expression


def _is_valid(field: str, part: str) -> bool:
    """Each field is read alone, since cronsim refuses a date that never comes, and Temporal accepts one."""
    try:
        CronSim(" ".join(part if each == field else "*" for each in _FIELDS), datetime.now(UTC))
    except CronSimError:
        return False
    return bool(_KNOWN_TO_TEMPORAL.fullmatch(part))
