"""Skills, runbook fixes and instructions: what people have approved, layered over the config."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.model import Model
from twiceshy_core.rules import Rule


class Guide(Model):
    """One version. Its rules speak only a playbook's vocabulary, so it cannot add a command or weaken a check."""

    name: str
    kind: Literal["skill", "runbook", "instruction"]
    playbooks: tuple[str, ...]
    rules: tuple[Rule, ...] = ()
    """They bind both brains."""
    text: str = ""
    """Claude reads it among the team's instructions."""
    facts: dict[str, str] = Field(default={})
    """What the tickets behind it had in common."""
    version: int = 1
    active: bool = True
    """False in the version that takes it away."""
    by: str = ""
    at: datetime | None = None
    why: str = ""
    proposal: str | None = None
    """The id of the proposal that was applied, or reverted, to make this version."""

    @property
    def lines(self) -> list[str]:
        """As a diff shows it."""
        said = [f"playbooks: {', '.join(self.playbooks)}", *(f"rule: {rule}" for rule in self.rules)]
        return [*said, *([f"text: {self.text}"] if self.text else [])] if self.active else []
