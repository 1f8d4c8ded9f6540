"""A person's lock on an environment."""

from datetime import UTC, datetime

from twiceshy_core.config.fields import duration
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs.renames import Place, is_same


class Lock(Model):
    playbook: str
    environment: str
    by: str
    why: str
    since: datetime
    until: datetime | None = None

    def is_in_force(self, now: datetime) -> bool:
        return not self.until or now < self.until

    def as_met_in(self, place: Place) -> str:
        if is_same(self, place):
            return str(self)
        command = f"twiceshy unlock {self.playbook} {self.environment}"
        return f"{self} (that may be its earlier name; `{command}` lifts the lock)"

    def __str__(self) -> str:
        until = f"until {self.until:%Y-%m-%d %H:%M} UTC" if self.until else "until it is unlocked"
        return f"{self.playbook} {self.environment} is locked by {self.by} {until}: {self.why}"


def end_of(text: str, now: datetime) -> datetime:
    """A duration from now, or a time, which is local unless it has an offset."""
    try:
        end = datetime.fromisoformat(text.strip()).astimezone(UTC) if "-" in text else now + duration(text)
    except (ValueError, OverflowError):
        advice = "write a duration of up to 1000h, such as 2h, or a time, such as 2030-01-31T09:00Z"
        raise InputError(f"--until: {text[:40]!r} is not allowed; {advice}") from None
    if end <= now:
        raise InputError(f"--until: {end:%Y-%m-%d %H:%M} UTC has passed")
    return end
