"""A plan is an order of steps and values for parameters. Rules compose one, and code checks it."""

from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from pydantic import Field

from twiceshy_core.config.pins import Pin, cycle
from twiceshy_core.config.playbook import Playbook, Value
from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE, SMOKE, before_migrate
from twiceshy_core.learning.rules import Order, Rule, Setting
from twiceshy_core.model import Model, unknown
from twiceshy_core.runs.scripts import Script
from twiceshy_core.runs.ticket import Ticket


class Plan(Model):
    steps: tuple[str, ...]
    params: dict[str, Value] = Field(default={})
    """Only those that differ from their defaults."""
    scripts: tuple[Script, ...] = ()
    """Steps that Claude drafted. Their text is part of the plan, so approving the plan approves that text."""

    def value(self, param: str, playbook: Playbook) -> Value:
        return self.params.get(param, playbook.params[param].usual)

    def follows(self, rule: Rule, playbook: Playbook) -> bool:
        """An order holds of itself when the step that it prepares for is not in the plan."""
        if isinstance(rule, Setting):
            return rule.accepts(self.value(rule.param, playbook))
        steps = (*self.steps, SMOKE)
        return all(first in steps[: steps.index(then)] for first, then in rule.pairs if then in steps)

    @property
    def migrates(self) -> bool:
        return MIGRATE in self.steps

    @property
    def deploys_first(self) -> bool:
        return DEPLOY in before_migrate(self.steps)

    def steps_to_run(self, *, sets_flags: bool) -> tuple[str, ...]:
        """`flags` is left out if it has nothing to do."""
        return tuple(step for step in self.steps if sets_flags or step != FLAGS)

    def __str__(self) -> str:
        params = ", ".join(f"{name}={value}" for name, value in self.params.items())
        return " → ".join(self.steps) + (f" ({params})" if params else "")


def required(playbook: Playbook, ticket: Ticket) -> tuple[str, ...]:
    return playbook.runbook_with_flags if ticket.flags else playbook.runbook


def ruled_out(rule: Rule, playbook: Playbook, pins: Sequence[Pin] | None = None) -> str | None:
    """Why no plan may follow the rule, if none may. Here and below, `pins` are by default the playbook's own."""
    if not isinstance(rule, Order):
        return None
    relevant = _among(playbook.pins if pins is None else pins, playbook.runbook_with_flags, [rule])
    circle = cycle([*rule.pairs, *((pin.first, pin.then) for pin in relevant)])
    whys = (pin.why for pair in pairwise(circle) for pin in relevant if (pin.first, pin.then) == pair)
    if circle or not playbook.drains:
        return ", and ".join(dict.fromkeys(whys)) or None
    return _drains_all(amended(Plan(steps=playbook.runbook_with_flags), playbook, [rule], pins).steps, playbook)


def in_force(rules: Sequence[Rule], pins: Sequence[Pin] = (), steps: Sequence[str] = ()) -> list[Rule]:
    """Of rules given oldest first, those that neither a newer one nor the pins of a plan with `steps` contradict."""
    kept: list[Rule] = []
    for rule in reversed(rules):
        if _agree([rule, *kept], pins, steps):
            kept.insert(0, rule)
    return kept


def compose(playbook: Playbook, ticket: Ticket, rules: Sequence[Rule], pins: Sequence[Pin] | None = None) -> Plan:
    """The runbook, changed as little as the rules (oldest first) allow."""
    return amended(Plan(steps=required(playbook, ticket)), playbook, rules, pins)


def amended(plan: Plan, playbook: Playbook, rules: Sequence[Rule], pins: Sequence[Pin] | None = None) -> Plan:
    pins = playbook.pins if pins is None else pins
    base = plan.steps
    rules = in_force(rules, pins, base)
    pairs = _pairs(rules)
    present = {*base, SMOKE}
    while added := {first for first, then in pairs if then in present} - present:
        present |= added
    pairs += [(pin.first, pin.then) for pin in pins if {pin.first, pin.then} <= present]
    steps: list[str] = []

    def place(step: str) -> None:
        if step not in steps:
            earlier = [first for first, then in pairs if then == step]
            for each in sorted(earlier, key=lambda name: base.index(name) if name in base else len(base)):
                place(each)
            steps.append(step)

    for step in (*base, SMOKE):
        place(step)
    if strays := _inside_the_wave(steps, playbook):
        at = min(steps.index(name) for name in playbook.drains if name in steps)
        moved = list(dict.fromkeys((*steps[:at], *strays, *steps[at:])))
        if all(moved.index(first) < moved.index(then) for first, then in pairs if then in moved):
            steps = moved
    values = {name: plan.value(name, playbook) for name in playbook.params}
    for rule in rules:
        if isinstance(rule, Setting) and not rule.accepts(values[rule.param]):
            values[rule.param] = rule.value
    changed = {name: value for name, value in values.items() if value != playbook.params[name].usual}
    return plan.but(steps=tuple(steps[:-1]), params=changed)


def faults(
    plan: Plan, playbook: Playbook, ticket: Ticket, rules: Sequence[Rule], pins: Sequence[Pin] | None = None
) -> list[str]:
    """Every way in which a plan breaks the playbook or the rules. Only a plan with none may run."""
    pins = playbook.pins if pins is None else pins
    known = (*playbook.step_names, *(script.name for script in plan.scripts if playbook.scripts))
    found = [unknown("step", step, known) for step in plan.steps if step not in known]
    found += [f"{script.name} is already a step" for script in plan.scripts if script.name in playbook.step_names]
    found += [f"{step} appears twice" for step in dict.fromkeys(plan.steps) if plan.steps.count(step) > 1]
    found += [f"{step} is required" for step in required(playbook, ticket) if step not in plan.steps]
    for name, value in plan.params.items():
        if name not in playbook.params:
            found.append(unknown("parameter", name, playbook.params))
        elif not playbook.params[name].allows(value):
            found.append(f"{name} must be {playbook.params[name].range}")
    found += [f"{pin.then} before {pin.first} is ruled out: {pin.why}" for pin in pins if pin.is_broken_by(plan.steps)]
    found += filter(None, [_drains_all(plan.steps, playbook)])
    binding = in_force(rules, pins, required(playbook, ticket))
    return found or [f"it breaks the lesson `{rule}`" for rule in binding if not plan.follows(rule, playbook)]


def _inside_the_wave(steps: Sequence[str], playbook: Playbook) -> list[str]:
    """Steps that run once, between a drain and `deploy`. Every target would be out of its balancer until they end."""
    ahead = takewhile(lambda name: name != DEPLOY, steps)
    drained = dropwhile(lambda name: name not in playbook.drains, ahead)
    return [name for name in drained if not playbook.runs_on_each_target(name)]


def _drains_all(steps: Sequence[str], playbook: Playbook) -> str | None:
    if not (strays := _inside_the_wave(steps, playbook)):
        return None
    return f"with {strays[0]} between it and deploy, {playbook.drains[-1]} would be in force on every target at once"


def _pairs(rules: Sequence[Rule]) -> list[tuple[str, str]]:
    return [pair for rule in rules if isinstance(rule, Order) for pair in rule.pairs]


def _among(pins: Sequence[Pin], steps: Sequence[str], rules: Sequence[Rule]) -> list[Pin]:
    """The pins between steps that are in the plan, or that the rules may add."""
    present = {*steps, *(step for pair in _pairs(rules) for step in pair)}
    return [pin for pin in pins if {pin.first, pin.then} <= present]


def _agree(rules: Sequence[Rule], pins: Sequence[Pin], steps: Sequence[str]) -> bool:
    """Whether the first rule can hold together with the rest, which agree among themselves."""
    new = rules[0]
    if isinstance(new, Setting):
        rivals = (rule for rule in rules if isinstance(rule, Setting) and rule.param == new.param)
        return all(rival.accepts(new.value) or new.accepts(rival.value) for rival in rivals)
    return not cycle([*_pairs(rules), *((pin.first, pin.then) for pin in _among(pins, steps, rules))])
