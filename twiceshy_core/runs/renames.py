"""Whether two names may be one environment's. A config does not say that something was renamed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

Names = Mapping[str, Sequence[str]]
"""One config's playbooks, each with its environments."""


class Place(Protocol):
    @property
    def playbook(self) -> str: ...
    @property
    def environment(self) -> str: ...


class Name(NamedTuple):
    playbook: str
    environment: str


def is_same(one: Place, other: Place) -> bool:
    return (one.playbook, one.environment) == (other.playbook, other.environment)


def differ_in(names: Names, one: Place, other: Place) -> bool:
    """Two names that stood side by side in one config name two things."""
    playbooks = {one.playbook, other.playbook}
    environments = {one.environment, other.environment}
    return _both_in(playbooks, names) or any(_both_in(environments, names.get(name, ())) for name in playbooks)


def _both_in(pair: set[str], declared: Iterable[str]) -> bool:
    return len(pair) == 2 and pair <= set(declared)
