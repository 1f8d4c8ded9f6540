"""The templates, and how they write times, counts and differences."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from difflib import ndiff
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from twiceshy_core.learning.effects import source
from twiceshy_core.measures.wording import counted
from twiceshy_core.messages import summary, watches
from twiceshy_core.runs import readings

STATIC = Path(__file__).with_name("static")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def lasting(span: timedelta) -> str:
    seconds = int(abs(span.total_seconds()))
    return next((counted(seconds // size, unit) for unit, size in _UNITS if seconds >= 2 * size), "a moment")


def ago(at: datetime) -> str:
    span = datetime.now(UTC) - at
    return f"{lasting(max(span, timedelta(0)))} ago"  # another machine's clock may be ahead of ours


def ahead(at: datetime) -> str:
    span = at - datetime.now(UTC)
    return f"in {lasting(span)}" if span > timedelta(0) else "due now"


def day(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%B %Y}"


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def sentence(text: str) -> str:
    """Messages are written to follow a prefix in a terminal."""
    return text[:1].upper() + text[1:] + "." * (text[-1:].isalnum() or text.endswith("`"))


def marked(text: object) -> Markup:
    """Messages put code between backticks, for a terminal. All of it is escaped, and a cut may have lost the last."""
    return Markup(re.sub(r"`([^`\n]+?)(?:`|(?=…$))", r"<code>\1</code>", str(escape(text))))


def differences(new: Sequence[str], old: Sequence[str]) -> list[str]:
    return [line[0] + line[2:] for line in ndiff(old, new) if not line.startswith("?")]


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    each.__name__: each for each in (counted, lasting, ago, ahead, day, moment, sentence, marked, differences)
}
TEMPLATES.globals |= {"words": summary, "watches": watches, "readings": readings, "source": source}
TEMPLATES.globals |= {"style_version": sha256((STATIC / "style.css").read_bytes()).hexdigest()[:8]}
