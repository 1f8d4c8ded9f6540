"""The hosts of one environment, and the waves in which a release reaches them."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import Annotated

from pydantic import AfterValidator, Field

from twiceshy_core.config.fields import Identifier, Name, Section, Text, Url, shaped

TARGET = "target"
"""The placeholder for a target's name."""
_MOST = 300  # their journals must fit in one of Temporal's payloads


class TargetSettings(Section):
    url: Url | None = None
    """Where this target itself answers, and not the balancer in front of it."""
    vars: dict[Identifier, Text] = Field(default={})
    """Laid over the environment's."""


def _rising(waves: tuple[str, ...]) -> tuple[str, ...]:
    for is_share in (True, False):
        sizes = [int(each.rstrip("% ")) for each in waves if each.endswith("%") == is_share]
        if any(earlier >= later for earlier, later in pairwise(sizes)):
            raise ValueError("each is how many targets have the release after that wave, so each must be greater")
    return waves


_Wave = Annotated[
    Text, shaped(r"[1-9]\d{0,3}|(?:[1-9]\d?|100) ?%", "write a number of targets or a share, as in 1 or 25%")
]
Targets = Annotated[dict[Name, TargetSettings], Field(max_length=_MOST)]
Waves = Annotated[tuple[_Wave, ...], Field(min_length=1, max_length=_MOST), AfterValidator(_rising)]


def in_waves(names: Sequence[str], waves: Sequence[str]) -> list[tuple[str, ...]]:
    """A share is rounded up, and a last wave takes whatever the others leave."""
    ends = [0]
    for wave in (*waves, "100%"):
        size = ceil(len(names) * int(wave.rstrip("% ")) / 100) if wave.endswith("%") else int(wave)
        ends.append(min(max(size, ends[-1]), len(names)))
    return [tuple(names[start:end]) for start, end in pairwise(ends) if start < end]
