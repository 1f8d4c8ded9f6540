"""A playbook's watch: what must hold for a while after the smoke test."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from twiceshy_core.config import promql
from twiceshy_core.config.auth import Auth
from twiceshy_core.config.fields import Command, Duration, Limit, Section, Text, shaped
from twiceshy_core.config.smoke import Check
from twiceshy_core.text.quoting import quoted

_TERM = re.compile(r"([+-]?)(\d{1,30}(?:\.\d*)?|\.\d+)(e[+-]?\d{1,2})?(%?)")
_BOUND = re.compile(rf"before(?:(?=[+-]){_TERM.pattern}){{0,2}}|{_TERM.pattern}(?<!%)")


def _bound(text: str) -> str:
    packed = re.sub(r"\s*([+%-])\s*", r"\1", text.strip().lower())
    if not _BOUND.fullmatch(packed):
        raise ValueError(f"{quoted(text)} is not allowed; write a number, such as 0.01, or one such as before + 50%")
    return re.sub(r"(?<=.)(?<!\de)[+-]", r" \g<0> ", packed)


def limit(bound: str, before: float | None) -> float | None:
    """What a `max` or a `min` comes to. None if it needs the value from before the release, and there is none."""
    if not bound.startswith("before"):
        return float(bound)
    if before is None:
        return None
    terms = [found[0] for found in _TERM.finditer(bound.replace(" ", ""))]
    return before + sum(abs(before) * float(term[:-1]) / 100 if "%" in term else float(term) for term in terms)


def _query(text: str) -> str:
    if fault := promql.fault(text):
        raise ValueError(fault)
    return text


_Bound = Annotated[Text, AfterValidator(_bound)]
_Address = Annotated[str, shaped(r"(https?://[^\s/?#]|\{\w+\})[^\s?#]*", "write a URL such as http://prometheus:9090")]


class Metric(Section):
    prometheus: _Address
    """The address of Prometheus, or of anything that has its query API."""
    query: Annotated[Text, shaped(r"(?s).{1,4000}", "write up to 4,000 characters"), AfterValidator(_query)]
    """PromQL that gives a number, or several series, each of which must keep to the limit."""
    max: _Bound | None = None
    """A number, or a distance from the value before the release, such as `before + 50%` or `before + 0.01`."""
    min: _Bound | None = None
    """Written as `max` is."""
    allow_no_data: bool = False
    """An empty result or NaN counts as good. A Prometheus that is down never does."""
    auth: Auth | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not (self.max or self.min):
            raise ValueError("give `max` or `min`")
        low = limit(self.min or "-inf", None)
        high = limit(self.max or "inf", None)
        if low is not None and high is not None and low > high:
            raise ValueError("`min` is above `max`, so no value could pass")
        return self

    def templates(self) -> Iterator[tuple[str, Command]]:
        yield "prometheus", (self.prometheus,)
        yield "query", (self.query,)


def _by_its_fields(check: Any) -> Any:
    """So that an error is about the kind of check that was meant, and not about both."""
    fields = {key.strip().casefold() for key in check} if isinstance(check, dict) else set()
    is_metric = isinstance(check, Metric) or fields & (Metric.model_fields.keys() - Check.model_fields.keys())
    return (Metric if is_metric else Check).model_validate(check)


class Watch(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    checks: tuple[Annotated[Metric | Check, BeforeValidator(_by_its_fields)], ...] = Field(min_length=1, max_length=20)
    length: Limit = Field(default=timedelta(minutes=10), alias="for", description="How long the checks must hold.")
    every: Limit = timedelta(seconds=30)
    """The pause between samples."""
    settle: Duration = timedelta()
    """A pause before the first sample, in which the errors of the restart itself can leave a rate's window."""
    first_wave: Limit | None = None
    """Also watch for this long after the first wave of targets."""
    tolerate: int = Field(default=1, ge=0, le=100)
    """How many bad samples in a row a check may have."""
    timeout: Limit = timedelta(seconds=10)
    """How long one check may take."""

    def templates(self) -> Iterator[tuple[str, Command]]:
        for index, check in enumerate(self.checks):
            yield from ((f"watch.checks.{index}.{place}", words) for place, words in check.templates())
