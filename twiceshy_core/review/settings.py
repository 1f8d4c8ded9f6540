"""The config's `review` section, and the changes that owners make to it at run time."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from twiceshy_core.config.documents import plainly
from twiceshy_core.config.fields import ANY_CASE, Identifier, Section
from twiceshy_core.model import InputError, unknown
from twiceshy_core.review import cron
from twiceshy_core.text.quoting import quoted

ADJUSTABLE = ("enabled", "schedule", "timezone", "min_runs", "apply", "focus", "email", "slack_dm", "notify_skipped")


def _address(text: str) -> str:
    from email_validator import EmailNotValidError, validate_email  # slow to import, and seldom needed

    try:
        found = validate_email(text.strip(), check_deliverability=False, allow_smtputf8=False)
    except EmailNotValidError:
        raise ValueError(f"{quoted(text)} is not an e-mail address; write one such as ops@example.com") from None
    return found.ascii_email or found.normalized


def _listed(given: object) -> object:
    return [each for each in re.split(r"[,;\s]+", given) if each] if isinstance(given, str) else given


@lru_cache(maxsize=16)  # listing the zones opens each one's file
def _zone(name: str) -> str:
    zones = {zone.casefold(): zone for zone in ("UTC", *available_timezones()) if zone != "localtime"}
    if found := zones.get(name.strip().casefold()):
        return found
    raise ValueError(f"{quoted(name)} is not a time zone; write a name such as UTC or Europe/Berlin")


_Address = Annotated[str, AfterValidator(_address)]


class Smtp(Section):
    host: str
    port: int = Field(default=587, ge=1, le=65535)
    security: Annotated[Literal["starttls", "tls", "none"], ANY_CASE] = "starttls"
    sender: _Address
    username: str | None = None
    password_env: Identifier = "SMTP_PASSWORD"
    """The environment variable that holds the password for `username`."""

    @model_validator(mode="after")
    def _keeps_the_password_private(self) -> Self:
        if self.username and self.security == "none":
            raise ValueError("`username` needs `security: starttls` or `tls`, or the password would travel in clear")
        return self


class ReviewSettings(Section):
    enabled: bool = True
    """False pauses the schedule. `twiceshy review` still works."""
    schedule: Annotated[str, AfterValidator(cron.checked)] = "0 22 * * *"
    """Cron: minute, hour, day of month, month, day of week."""
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    min_runs: int = Field(default=3, ge=1, le=100_000)
    """With fewer runs ended since the last review, the next is skipped."""
    apply: Annotated[Literal["queue", "auto"], ANY_CASE] = "queue"
    """`auto` applies low-risk proposals that have strong support and a clean backtest."""
    focus: Annotated[str, AfterValidator(lambda text: " ".join(text.split()))] = Field(default="", max_length=2000)
    """What to look at first, in your own words."""
    email: Annotated[tuple[_Address, ...], BeforeValidator(_listed)] = Field(default=(), max_length=20)
    """Who is sent each review's report."""
    slack_dm: bool = False
    """Send the report to each owner who has a Slack id."""
    notify_skipped: bool = False
    """Also say when a review is skipped."""
    smtp: Smtp | None = None

    @model_validator(mode="after")
    def _reports_can_be_sent(self) -> Self:
        if self.email and not self.smtp:
            raise ValueError("email: needs a mail server; add `review.smtp` to the config")
        if self.notify_skipped and not (self.email or self.slack_dm):
            raise ValueError("notify_skipped: needs `email` or `slack_dm`")
        return self

    @property
    def caveat(self) -> str | None:
        """How the schedule differs from what it seems to say, or from what it used to mean."""
        return cron.caveat(self.schedule) if self.enabled else None

    def next_times(self) -> list[datetime]:
        """Three, since one would not show an uneven step."""
        return cron.times(self.schedule, datetime.now(ZoneInfo(self.timezone)), 3) if self.enabled else []

    def adjusted(self, changes: Mapping[str, object]) -> "ReviewSettings":
        """Values may be text, as a form or a command line gives them."""
        if strays := [name for name in changes if name not in ADJUSTABLE]:
            raise InputError(unknown("setting", strays[0], ADJUSTABLE))
        try:
            return ReviewSettings.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            first = error.errors()[0]
            said = plainly(first)
            raise InputError(f"{first['loc'][0]}: {said}" if first["loc"] else said) from None

    def under(self, stored: Mapping[str, object]) -> "ReviewSettings":
        """With changes that were checked when they were made. One that the config no longer supports is left out."""
        with suppress(InputError):
            return self.adjusted(stored)
        settings = self
        for name in (name for name in ADJUSTABLE if name in stored):
            with suppress(InputError):
                settings = settings.adjusted({name: stored[name]})
        return settings
