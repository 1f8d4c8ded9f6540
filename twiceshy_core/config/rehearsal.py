"""How to make a copy of an environment, and what to try on it."""

from datetime import timedelta

from pydantic import Field

from twiceshy_core.config.fields import Command, Identifier, Limit, Section, Text, Url

COPY = "copy"
"""The placeholder for a name that is the same for each copy of one environment, and differs between environments."""


class RehearsalTrials(Section):
    max: int | None = Field(default=None, ge=1, le=20)
    """Failed rehearsals before a person is asked. By default, as many as `trials.max`."""


class RehearsalFields(Section):
    steps: tuple[str, ...] = ()
    """The steps to rehearse, with `smoke` for the smoke test. By default, all of them."""
    trials: RehearsalTrials = RehearsalTrials()
    retest_every: int = Field(default=5, ge=0, le=1000)
    """At most one run in this many is also tried on a copy without one costly lesson. 0 turns that off."""
    check_live: bool = True
    """After a migration that is not additive, also deploy the live revision on the copy, and smoke-test it."""
    timeout: Limit = timedelta(hours=1)
    """How long making or destroying the copy may take."""
    verify: Command | None = None
    """A read-only command that runs after `create`, and exits 0 only if the steps would reach the copy."""


class Rehearsal(RehearsalFields):
    create: Command
    """Makes the copy."""
    destroy: Command
    """Removes the copy. It must be safe to repeat, and when there is no copy."""
    url: Url | None = None
    """The copy's address, in place of the environment's."""
    vars: dict[Identifier, Text] = Field(default={})
    """The copy's placeholders, in place of all the environment's."""

    def includes(self, step: str) -> bool:
        return not self.steps or step in self.steps
