"""A reading, taken before the first change, at which a trial stops. It adds no command to those that run anyway."""

import re
from collections.abc import Mapping
from typing import Literal

from twiceshy_core.model import Model

FAILING = "failing"
_NUMBER = re.compile(r"(-?\d{1,15}(?:\.\d{1,15})?) ?%?")


class Condition(Model):
    reading: str
    """A fact's name, or a smoke check such as `GET /healthz`."""
    relation: Literal["is", "is at most", "is at least"] = "is"
    value: str

    @property
    def is_about_a_fact(self) -> bool:
        return self.reading.isidentifier()

    def holds(self, found: str | None) -> bool:
        if self.relation == "is":
            return found == self.value
        limit = number(self.value)
        if limit is None or (amount := number(found or "")) is None:
            return False
        return amount <= limit if self.relation == "is at most" else amount >= limit

    def __str__(self) -> str:
        if not self.is_about_a_fact:
            return f"the live revision fails the smoke check {self.reading}"
        return f"the fact {self.reading} {self.relation} {self.value[:100]!r}"


def readings(facts: Mapping[str, str], old_checks: Mapping[str, bool]) -> dict[str, str]:
    return {**facts, **{check: "passing" if passed else FAILING for check, passed in old_checks.items()}}


def number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text)
    return float(found[1]) if found else None
