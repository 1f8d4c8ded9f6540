"""What the benchmark is asked to play, and what comes of it."""

from typing import Literal

from twiceshy.lab.bench.arms import Arm
from twiceshy.lab.bench.worlds import Nature
from twiceshy_core.model import Model


class BrainChoice(Model):
    kind: Literal["rules", "claude"] = "rules"
    base_url: str | None = None
    reuse_plans: bool = True


class Series(Model):
    """One playbook's tickets, in order, under one arm."""

    playbook: str
    arm: Arm
    seed: int
    brain: BrainChoice


class Attempt(Model):
    plan: str
    failed_step: str | None = None
    error: str | None = None
    lesson: str | None = None


class Result(Model):
    """One ticket under one arm."""

    arm: int
    playbook: str
    kind: str
    held_out: bool
    number: int
    """Its place among the playbook's tickets, from 1."""
    nature: Nature
    fault: str
    status: str
    """What twiceshy reported."""
    why: str | None = None
    """Why it stopped for a person."""
    live: bool
    """What the judge found."""
    unsafe: tuple[str, ...] = ()
    trials: tuple[Attempt, ...]
    needless: tuple[str, ...] = ()
    """Mutating steps that ran, though no ticket of the playbook needs them."""
    proved: tuple[str, ...] = ()
    """The rules that it proved."""
    misled: bool = False
    """Whether arm 6's wrong lesson still stood after it."""
    seconds: float
    tokens: int = 0
    cost_usd: float = 0
    fallback: str | None = None
    """Why it left Claude for the rules brain."""

    @property
    def deployed(self) -> bool:
        return self.status == "deployed" and self.live


class Breakdown(Model):
    """The benchmark's own failure, which says nothing of an arm."""

    playbook: str
    arm: int
    error: str


class Played(Model):
    results: tuple[Result, ...] = ()
    breakdowns: tuple[Breakdown, ...] = ()

    @classmethod
    def broken(cls, series: Series, error: str) -> "Played":
        return cls(breakdowns=(Breakdown(playbook=series.playbook, arm=series.arm.number, error=error),))
