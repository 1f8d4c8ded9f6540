"""Asks Prometheus for a query's value, through its HTTP API."""

import json
import math
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from activities.checks.checker import Checker
from twiceshy_core.runs.probes import Probe, ProbeReply
from twiceshy_core.runs.watch_checks import Query
from twiceshy_core.runs.watches import INFINITE, Reading, Series

_BUSY = (408, 429)
_SHOWN = 200


async def read(checker: Checker, query: Query, timeout: timedelta, at: datetime | None) -> Reading:
    def shown(text: str) -> str:
        return " ".join(checker.redact(text[:50_000], [query.auth]).split())[:_SHOWN]

    asked = {"query": query.promql} | ({"time": str(at.timestamp())} if at else {})
    probe = Probe(label="Prometheus", url=f"{query.url}?{urlencode(asked)}", auth=query.auth)
    checked = await checker.check(probe, timeout)
    if not checked.reply:
        assert checked.failure
        return Reading(gap=checked.failure.brief)
    try:
        return _reading(checked.reply, shown)
    except (ValueError, LookupError, TypeError, AttributeError):
        why = "its answer is not that of Prometheus's query API, or is over 1 MB"
        return Reading(gap=f"{query.url} cannot be read: {why}", is_refused=True)


def _reading(reply: ProbeReply, shown: Callable[[str], str]) -> Reading:
    if reply.code != 200:
        is_refused = reply.code < 500 and reply.code not in _BUSY
        hint = " (check `auth`)" if reply.code in (401, 403) else ""
        said = shown(_complaint(reply.body))
        return Reading(gap=f"Prometheus answered {reply.code}{hint}{': ' * bool(said)}{said}", is_refused=is_refused)
    data = json.loads(reply.body)["data"]
    if data["resultType"] not in ("vector", "scalar"):
        why = "the query gives a range or a text, and not a number; use a function such as rate() or max_over_time()"
        return Reading(gap=why, is_refused=True)
    results = [{"value": data["result"]}] if data["resultType"] == "scalar" else data["result"]
    numbers = [each for each in results if not math.isnan(_value(each))]
    if not numbers:
        return Reading(gap="the query gave NaN" if results else "the query matched no series", is_empty=True)

    def series(result: Any) -> Series:
        labels = ", ".join(f"{name}={text}" for name, text in result.get("metric", {}).items() if name != "__name__")
        return Series(value=max(-INFINITE, min(_value(result), INFINITE)), labels=shown(labels))

    return Reading(low=series(min(numbers, key=_value)), high=series(max(numbers, key=_value)))


def _value(result: Any) -> float:
    return float(result["value"][1])


def _complaint(body: str) -> str:
    try:
        return str(json.loads(body)["error"])
    except (ValueError, LookupError, TypeError):
        return body
