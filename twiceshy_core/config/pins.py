"""Orders that no plan may change: those that a team has declared, and those that protect its safeguards."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE, Placement


class Pin(NamedTuple):
    """It holds in any plan that has both steps, and adds neither."""

    first: str
    then: str
    why: str

    def is_broken_by(self, steps: Sequence[str]) -> bool:
        return self.first in steps and self.then in steps[: steps.index(self.first)]


def declared(steps: Mapping[str, Placement]) -> list[Pin]:
    pairs = [(name, other) for name, step in steps.items() for other in step.before]
    pairs += [(other, name) for name, step in steps.items() for other in step.after]
    return [Pin(first, then, f"the playbook pins {first} before {then}") for first, then in pairs]


def ahead_of_migrate(safeguard: str) -> Pin:
    why = f"{safeguard} is a safeguard, and stays ahead of migrate unless it has `movable: true`"
    return Pin(safeguard, MIGRATE, why)


def after_failure(safeguard: str, steps: Sequence[str]) -> list[Pin]:
    """`steps` are those of the plan in which it failed."""
    at = steps.index(safeguard)
    behind = dict.fromkeys((*steps[at + 1 :], MIGRATE, DEPLOY, FLAGS))
    why = f"the safeguard {safeguard} failed, so nothing behind it may go first unless it has `movable: true`"
    return [Pin(safeguard, step, why) for step in behind if step not in steps[:at]]


def cycle(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Steps that would each have to come before the next, ending with the first again. Empty if there are none."""
    graph: TopologicalSorter[str] = TopologicalSorter()
    for first, then in pairs:
        graph.add(then, first)
    try:
        graph.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
