"""How one plan differs from another, said as rules."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning import prose
from twiceshy_core.learning.rules import LABEL, Order, Rule, Setting, flaw
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan


def between(base: Plan, plan: Plan, playbook: Playbook) -> tuple[Rule, ...]:
    """Rules that turn `base` into `plan`, as far as the playbook can say it. No rule takes a step away."""
    steps = [step for step in plan.steps if step in playbook.step_names]
    found: tuple[Rule, ...] = (
        *_reordering(base, steps, playbook),
        *_additions(base, steps),
        *_settings(base, plan, playbook),
    )
    return tuple(rule for rule in found if not flaw(rule, playbook) and not plans.ruled_out(rule, playbook))


def _reordering(base: Plan, steps: list[str], playbook: Playbook) -> Iterator[Order]:
    was, now = (tuple(step for step in a if step in b) for a, b in ((base.steps, steps), (steps, base.steps)))
    if was != now:
        moves = (Order(steps=(later, earlier)) for earlier, later in combinations(was, 2))
        enough = (move for move in moves if plans.amended(Plan(steps=was), playbook, [move]).steps == now)
        yield next(enough, Order(steps=now))


def _additions(base: Plan, steps: list[str]) -> Iterator[Order]:
    """Added steps that follow each other, or enclose one step, make one chain."""
    padded = [*steps, SMOKE, SMOKE]
    chain = []
    for index, step in enumerate(padded[:-1]):
        if step not in (*base.steps, SMOKE):
            chain.append(step)
        elif chain:
            chain.append(step)
            if padded[index + 1] in (*base.steps, SMOKE):
                yield Order(steps=tuple(chain))
                chain = []


def _settings(base: Plan, plan: Plan, playbook: Playbook) -> Iterator[Setting]:
    for name, param in playbook.params.items():
        was = base.value(name, playbook)
        now = plan.value(name, playbook)
        if was != now and param.allows(was) and param.allows(now):
            yield Setting(param=name, op="=" if param.choices else ">=" if float(now) > float(was) else "<=", value=now)


def gist(rule: Rule) -> str:
    """Equal for rules that differ only in a number or a condition."""
    if isinstance(rule, Order):
        return " before ".join(rule.steps)
    return f"{rule.param} {rule.op} {rule.value if rule.op == '=' else ''}".strip()


def covers(rule: Rule, other: Rule) -> bool:
    """Whether `other` adds nothing to `rule`."""
    if not rule.when.items() <= other.when.items():
        return False
    if isinstance(rule, Order):
        return isinstance(other, Order) and set(other.pairs) <= set(rule.pairs)
    return isinstance(other, Setting) and (rule.param, rule.op) == (other.param, other.op) and other.accepts(rule.value)


def strictest(alike: Sequence[Rule]) -> Rule:
    """Of rules with one gist, the one that covers the rest."""
    return reduce(lambda one, other: one if covers(one, other) else other, alike)


def steps_in(rules: Sequence[Rule]) -> set[str]:
    return {step for rule in rules if isinstance(rule, Order) for step in rule.steps}


def subjects(rule: Rule) -> set[str]:
    """The steps that it moves or adds, or the parameter that it sets."""
    return set(rule.steps[:-1]) if isinstance(rule, Order) else {rule.param}


def spoken(rules: Sequence[Rule]) -> str:
    """As an order to a person: "run pause, then drained, before migrate when migration is index"."""
    return " and ".join(map(prose.action, rules)) + "".join(f" {condition(*each)}" for each in rules[0].when.items())


def condition(fact: str, value: str) -> str:
    if fact.startswith(LABEL):
        return f"for tickets {'' if value == 'yes' else 'not '}labelled {fact.removeprefix(LABEL)}"
    return f"when {fact} is {value}"
