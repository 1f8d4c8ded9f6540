"""What binds each playbook now, and why. Every page and command that says so asks here."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Literal

from twiceshy_core.learning.effects import Effect, Effects
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model, named
from twiceshy_core.review.guides import Guide, layered, why_unusable
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.runs.plans import Plan
from twiceshy_core.workspace import Workspace


class Binding(Model):
    playbook: str
    runbook: Plan
    plan: Plan
    """That of a ticket which meets no rule's condition."""
    pins: tuple[tuple[str, str, str], ...]
    """A step, the step that must come after it, and why."""
    effects: tuple[Effect, ...]
    """Of the proven lessons and the skills' rules, newest first."""
    instructions: str


class Skill(Model):
    versions: tuple[Guide, ...]
    """Oldest first."""
    state: Literal["in_force", "partly_in_force", "overridden", "inapplicable", "reverted"]
    problems: tuple[str, ...] = ()
    """A sentence for each playbook in which it, or a rule of it, is not wholly in force."""


class BindingService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of(self, playbook: str) -> Binding:
        name = named("playbook", playbook, self._workspace.config.playbooks)
        declared = self._workspace.playbook(name)
        effects = self._by_playbook()(name)
        assert effects
        has_flags = bool(declared.flags)
        plan = effects.plan()
        return Binding(
            playbook=name,
            runbook=Plan(steps=Plan(steps=declared.runbook_with_flags).steps_to_run(sets_flags=has_flags)),
            plan=plan.but(steps=plan.steps_to_run(sets_flags=has_flags)),
            pins=tuple((pin.first, pin.then, pin.why) for pin in declared.pins),
            effects=tuple(effects.all()),
            instructions=declared.instructions,
        )

    def effects(self, lessons: Sequence[Lesson]) -> list[Effect]:
        return _effects(lessons, self._by_playbook())

    def skills(self) -> dict[str, Skill]:
        """Skills, runbook fixes and instructions, by name."""
        by_playbook = self._by_playbook()
        histories = self._workspace.guides.versions()
        active = [versions[-1] for versions in histories.values() if versions[-1].active]
        return {name: self._skill(versions, active, by_playbook) for name, versions in histories.items()}

    def left_by(self, proposal: Proposal) -> tuple[str, ...]:
        """Once it is reverted: a sentence for each of its rules that something else still imposes."""
        if proposal.status != "reverted" or proposal.retires or not (guide := proposal.guide):
            return ()
        rules = [each.but(status="retired") for name in guide.playbooks for each in guide.as_lessons(name)]
        return tuple(f"In {each.lesson.playbook}, {each.imposition}" for each in self.effects(rules) if each.imposed_by)

    def _by_playbook(self) -> Callable[[str], Effects | None]:
        """It reads each playbook's lessons once. None is for a playbook that the config no longer has."""
        playbooks = self._workspace.config.playbooks
        lessons = self._workspace.lessons
        lessons.align_with(playbooks)
        guides = self._workspace.guides.in_force()
        return cache(
            lambda name: Effects(playbooks[name], lessons.recall(name, "", guides)) if name in playbooks else None
        )

    def _skill(self, versions: list[Guide], active: list[Guide], by_playbook: Callable[[str], Effects | None]) -> Skill:
        guide = versions[-1]
        if not guide.active:
            return Skill(versions=versions, state="reverted")
        effects = _effects((each for name in guide.playbooks for each in guide.as_lessons(name)), by_playbook)
        unread = [] if guide.rules else [self._unread(guide, name, active) for name in guide.playbooks]
        states = {each.state for each in effects} | {"inapplicable" if each else "in_force" for each in unread}
        state = "partly_in_force" if "in_force" in states and len(states) > 1 else min(states, default="inapplicable")
        said = [f"`{each.lesson.rule}` in {each.lesson.playbook}: {each.why}" for each in effects if each.is_notable]
        return Skill(versions=versions, state=state, problems=(*said, *filter(None, unread)))

    def _unread(self, guide: Guide, name: str, active: list[Guide]) -> str | None:
        if not (playbook := self._workspace.config.playbooks.get(name)):
            return f"The config has no playbook {name}."
        if gone := [each.step for each in guide.dead_ends if each.step not in playbook.step_names]:
            return f"{name} has no step {gone[0]}."
        if guide.kind == "check":
            return why_unusable(guide, name, playbook)
        if guide.text not in layered(playbook, [each for each in active if name in each.playbooks]).instructions:
            return f"The instructions of {name} have no room left for it."
        return None


def _effects(lessons: Iterable[Lesson], by_playbook: Callable[[str], Effects | None]) -> list[Effect]:
    return [effects.of(each) if (effects := by_playbook(each.playbook)) else _orphaned(each) for each in lessons]


def _orphaned(lesson: Lesson) -> Effect:
    why = f"It binds no plan, because the config has no playbook {lesson.playbook}."
    return Effect(lesson=lesson, state="inapplicable" if lesson.status == "proven" else "none", why=why)
