"""Which runs a report is about, and the days, weeks or months that it groups them in. All are in UTC."""

import re
from datetime import date, timedelta
from typing import Literal

from twiceshy_core.model import InputError, Model, named

Period = Literal["day", "week", "month"]
PERIODS: tuple[Period, ...] = ("day", "week", "month")
_AGO = re.compile(r"(\d{1,4}) *(d|days?|w|weeks?)", re.IGNORECASE)


class Scope(Model):
    playbook: str | None = None
    environment: str | None = None
    since: date | None = None
    """The first day on which runs were submitted."""

    @property
    def place(self) -> dict[str, str]:
        return self.model_dump(include={"playbook", "environment"}, exclude_none=True)

    def __str__(self) -> str:
        return self.told("every playbook")

    def told(self, unnamed: str) -> str:
        to = self.environment and f" to {self.environment}"
        since = self.since and f", filed since {self.since}"
        return f"{self.playbook or unnamed}{to or ''}{since or ''}"


class ScopeNames(Model):
    """The names that a scope may have."""

    playbooks: list[str]
    environments: list[str]


def read(playbook: str, environment: str, since: str, places: ScopeNames, today: date) -> Scope:
    """From what a person typed."""
    return Scope(
        playbook=named("playbook", playbook, places.playbooks) if playbook.strip() else None,
        environment=named("environment", environment, places.environments) if environment.strip() else None,
        since=_first_day(since.strip(), today) if since.strip() else None,
    )


def _first_day(text: str, today: date) -> date:
    if (found := _AGO.fullmatch(text)) and int(found[1]):
        return today - timedelta(days=int(found[1]) * (7 if found[2][0] in "wW" else 1) - 1)
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InputError(f"since: {text[:40]!r} is not a date, such as {today}, or a span, such as 30d or 4w") from None
    if day > today:
        raise InputError(f"since: {day} is in the future; in UTC, today is {today}")
    return day


def fitting(first: date, last: date) -> Period:
    """The shortest period of which a plot can show them all."""
    days = (last - first).days
    return "day" if days < 31 else "week" if days < 26 * 7 else "month"


def start_of(period: Period, day: date) -> date:
    """Weeks start on Monday."""
    return day.replace(day=1) if period == "month" else day - timedelta(days=day.weekday() * (period == "week"))


def following(period: Period, day: date) -> date:
    """The first day of the next period."""
    return start_of(period, start_of(period, day) + timedelta(days={"day": 1, "week": 7, "month": 31}[period]))
