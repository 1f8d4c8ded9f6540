"""The typed part of a lesson. A rule speaks only the playbook's vocabulary, so it cannot add a command."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

from pydantic import Field

from twiceshy_core.config.playbook import Playbook, Value, number
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.model import InputError, Model, named, unknown

LABEL = "label:"
_UNSTORABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_GRAMMAR = "write `A before B`, `PARAM >= N`, `PARAM <= N` or `PARAM = CHOICE`, then perhaps `when FACT = VALUE`"


class _Conditional(Model):
    when: dict[str, str] = Field(default={})
    """Facts that must hold. A label is the fact `label:NAME`, which is "yes" or "no"."""

    def applies(self, facts: Mapping[str, str]) -> bool:
        return all(fact_value(facts, name) == value for name, value in self.when.items())

    def _condition(self) -> str:
        return " when " + " and ".join(f"{name} = {value}" for name, value in self.when.items()) if self.when else ""


class Order(_Conditional):
    """`A before B`, or a longer chain. The last may be "smoke"."""

    steps: tuple[str, ...]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(pairwise(self.steps))

    def __str__(self) -> str:
        return " before ".join(self.steps) + self._condition()


class Setting(_Conditional):
    """A parameter's choice or bound."""

    param: str
    op: Literal["=", ">=", "<="]
    value: Value

    def accepts(self, value: Value) -> bool:
        if self.op == "=":
            return value == self.value
        return float(value) >= float(self.value) if self.op == ">=" else float(value) <= float(self.value)

    def __str__(self) -> str:
        return f"{self.param} {self.op} {self.value}{self._condition()}"


Rule = Order | Setting


def fact_value(facts: Mapping[str, str], name: str) -> str | None:
    return facts.get(name, "no" if name.startswith(LABEL) else None)


def flaw(rule: Rule, playbook: Playbook) -> str | None:
    """Why the playbook cannot express the rule, if it cannot."""
    for fact in rule.when:
        if fact not in (facts := [*playbook.facts, "environment"]) and not fact.startswith(LABEL):
            return unknown("fact", fact, facts)
    if isinstance(rule, Order):
        if len(set(rule.steps)) < max(2, len(rule.steps)) or SMOKE in rule.steps[:-1]:
            return "an order names each step once, and smoke can only come last"
        strays = [step for step in rule.steps if step not in (*playbook.step_names, SMOKE)]
        return unknown("step", strays[0], playbook.step_names) if strays else None
    if not (param := playbook.params.get(rule.param)):
        return unknown("parameter", rule.param, playbook.params)
    if not param.allows(rule.value) or (param.choices and rule.op != "="):
        return f"{rule.param} must be {param.range}"
    return None


def parse(text: str, playbook: Playbook) -> Rule:
    """Read a rule as `str(rule)` writes it."""
    line = " ".join(text.split())
    if stray := _UNSTORABLE.search(line):
        raise InputError(f"the rule holds the character {stray[0]!r}; remove it")
    body, *conditions = re.split(r"(?i) when ", line, maxsplit=1)
    when = dict(_condition(each) for condition in conditions for each in re.split(r"(?i)(?<!\S)and(?!\S)", condition))
    rule: Rule
    if setting := re.fullmatch(r"(\w+) ?(>=|<=|=) ?(.+)", body):
        name = named("parameter", setting[1], playbook.params)
        op = setting[2]
        value = setting[3]
        if (param := playbook.params[name]).allows(value) and not param.choices:
            value = number(value)
        rule = Setting.model_validate({"param": name, "op": op, "value": value, "when": when})
    elif len(steps := re.split(r"(?i) before ", body)) > 1:
        rule = Order(steps=tuple(named("step", step, (*playbook.step_names, SMOKE)) for step in steps), when=when)
    else:
        raise InputError(f"{text!r} is not a rule; {_GRAMMAR}")
    if problem := flaw(rule, playbook):
        raise InputError(problem)
    return rule


def spelt(note: str, playbook: Playbook) -> Rule | None:
    """The rule, if a note is one and nothing more."""
    try:
        return parse(re.sub(r"(?i)^(always )?((run|set) )?", "", note.strip().rstrip(".")), playbook)
    except InputError:
        return None


def _condition(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not value:
        raise InputError(f"{text.strip()!r} is not a condition; write `FACT = VALUE` or `label:NAME = yes`")
    if not name.lower().startswith(LABEL):
        return name, value
    return name.casefold(), named("answer", value, ("yes", "no"))
