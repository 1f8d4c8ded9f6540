"""Skills, runbook fixes and instructions: what people have approved, layered over the config."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.smoke import Check
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import Model
from twiceshy_core.review.conditions import Condition
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.prechecks import NO_STEP

MAX_INSTRUCTIONS = 8000  # as a playbook allows


class DeadEnd(Model):
    """A step that has never helped with an error."""

    error: str
    step: str


class Guide(Model):
    """One version. Its rules speak only a playbook's vocabulary, so it cannot add a command or weaken a check."""

    name: str
    kind: Literal["skill", "runbook", "instruction", "check"]
    playbooks: tuple[str, ...]
    rules: tuple[Rule, ...] = ()
    """They bind both brains."""
    text: str = ""
    """What it is for. Without rules, Claude reads it among the team's instructions."""
    dead_ends: tuple[DeadEnd, ...] = ()
    """The rules brain does not try them."""
    stop_if: Condition | None = None
    """A trial fails before any change if this holds."""
    smoke_check: str | None = None
    """A path that the smoke test also GETs, under the environment's own `url`."""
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
        said += [f"skip: {each.step}, for error {each.error}" for each in self.dead_ends]
        said += [f"stop before any change if: {self.stop_if}"] if self.stop_if else []
        said += [f"smoke check: GET {self.smoke_check}"] if self.smoke_check else []
        return [*said, *([f"text: {self.text}"] if self.text else [])] if self.active else []

    def says(self, other: "Guide") -> bool:
        """Whether it is in force, with all the other's playbooks and rules."""
        return (
            self.active
            and set(other.playbooks) <= set(self.playbooks)
            and all(rule in self.rules for rule in other.rules)
        )

    def as_lessons(self, playbook: str) -> list[Lesson]:
        """The form in which its rules reach both brains and the check of each plan. These are never stored."""
        return [
            Lesson(
                id=f"{self.name}@{self.version}.{number}",
                playbook=playbook,
                playbook_version=0,
                status="proven",
                text=self.text,
                rule=rule,
                why=self.why,
                created_at=self.at or datetime.min.replace(tzinfo=UTC),
                facts=self.facts,
                guide=self.name,
            )
            for number, rule in enumerate(self.rules, 1)
        ]


def instructions(playbook: Playbook, guides: Iterable[Guide]) -> str:
    said = (f"- {guide.text}" for guide in guides if guide.active and not guide.rules and guide.kind != "check")
    return "\n".join(filter(None, [playbook.instructions, *said]))


def foreseen_failure(guides: Iterable[Guide], readings: Mapping[str, str]) -> Failure | None:
    for guide in guides:
        if (condition := guide.stop_if) and condition.holds(readings.get(condition.reading)):
            advice = f"Mend that and resume. If the check is wrong: twiceshy proposals revert {guide.proposal}"
            return Failure(step=NO_STEP, precheck=guide.name, headline=str(condition), advice=f"{guide.text} {advice}")
    return None


def why_unusable(check: Guide, name: str, playbook: Playbook) -> str | None:
    """The config may have been edited since it was proposed."""
    if (condition := check.stop_if) and condition.is_about_a_fact and condition.reading not in playbook.facts:
        return f"{name} has no fact {condition.reading}."
    if check.smoke_check and (lacking := [key for key, each in playbook.environments.items() if not each.url]):
        return f"{name} has no url for {lacking[0]}, which the check needs."
    return None


def has_check(playbook: Playbook, path: str) -> bool:
    return any(check.get and check.address == Check(get=path).address for check in playbook.smoke.checks)


def layered(playbook: Playbook, guides: list[Guide]) -> Playbook:
    """If the config's instructions have grown, guides that no longer fit are left out, and not cut short."""
    usable = (guide.smoke_check for guide in guides if not why_unusable(guide, "", playbook))
    if paths := [path for path in usable if path and not has_check(playbook, path)]:
        checks = (*playbook.smoke.checks, *(Check(get=path) for path in paths))
        playbook = playbook.but(smoke=playbook.smoke.but(checks=checks))
    while len(text := instructions(playbook, guides)) > MAX_INSTRUCTIONS:
        guides = guides[:-1]
    return playbook.but(instructions=text)
