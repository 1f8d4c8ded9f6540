"""A playbook: all that the agent may do to one service."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from hashlib import sha256
from itertools import takewhile
from typing import Annotated, Self

from pydantic import Field, model_validator

from twiceshy_core.config.environments import Environment, Environments
from twiceshy_core.config.fields import Command, Identifier, Limit, Name, Section, Text, shaped
from twiceshy_core.config.flags import Flags
from twiceshy_core.config.pins import Pin, after_failure, ahead_of_migrate, cycle, declared
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.prechecks import Prechecks, Probes
from twiceshy_core.config.presets import expansion
from twiceshy_core.config.smoke import Smoke
from twiceshy_core.config.steps import (
    BUILT_IN_STEPS,
    DEPLOY,
    FLAGS,
    MIGRATE,
    SMOKE,
    WATCH,
    Placement,
    StepFields,
    before_migrate,
)
from twiceshy_core.config.watch import Watch
from twiceshy_core.model import unknown

_Uses = list[tuple[str, set[str]]]
Value = int | float | str
_RelativePath = Annotated[
    str, shaped(r"(?!/)(?!(.*/)?\.\.(/|$))(?![./]*$).+", "name a file or folder under the config's")
]
_BUILT_IN = ("revision", "previous", "url", "environment", "ticket")


def number(value: Value) -> int | float:
    """A whole number stays whole, so that a command is given `60` and never `60.0`."""
    return int(float(value)) if float(value).is_integer() else float(value)


class Step(StepFields):
    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if bool(self.run) == bool(self.until):
            raise ValueError("give either `run` or `until`")
        if self.until and (self.undo or self.current or self.temporary or self.stop_on):
            raise ValueError("an `until` step only reads, so it takes no `undo`, `current`, `temporary` or `stop_on`")
        if self.temporary and not self.undo:
            raise ValueError("a temporary step needs an `undo`")
        return self


class Param(Section):
    about: str = ""
    """What the parameter controls. The brain matches errors against this."""
    default: Text
    choices: tuple[Text, ...] = ()
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _allows_its_default(self) -> Self:
        if bool(self.choices) == (self.min is not None or self.max is not None):
            raise ValueError("give either `choices`, or `min` and `max`")
        if not self.allows(self.default):
            raise ValueError(f"the default {self.default!r} is not {self.range}")
        return self

    @property
    def usual(self) -> Value:
        return self.default if self.choices else number(self.default)

    @property
    def limits(self) -> tuple[int | float, int | float]:
        """A number cannot move past its default on a side that has no limit."""
        low, high = (self.default if limit is None else limit for limit in (self.min, self.max))
        return number(low), number(high)

    @property
    def range(self) -> str:
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        low, high = (self.default if limit is None else number(limit) for limit in (self.min, self.max))
        return f"a number from {low} to {high}"

    def allows(self, value: Value) -> bool:
        try:
            return value in self.choices if self.choices else self.limits[0] <= float(value) <= self.limits[1]
        except ValueError:
            return False


class Scripts(Section):
    test: Command
    """Runs in the sandbox after a draft, and exits 0 if the draft did its job."""
    files: tuple[_RelativePath, ...] = ()
    """Files and folders, under the config's, that a script sees: copies in its test, the real ones once approved."""
    timeout: Limit = timedelta(seconds=60)
    memory_mb: int = Field(default=512, ge=16, le=65536)
    network: bool = False
    """Whether an approved script may use the network. A draft under test never can."""
    env: tuple[Identifier, ...] = ()
    """Variables that an approved script inherits. A draft under test gets none."""


class Playbook(Section):
    version: int = Field(default=1, ge=1, le=2**31 - 1)
    """Raising it retires the playbook's lessons."""
    about: str = ""
    instructions: str = Field(default="", max_length=8000)
    """What the team wants Claude to know when it plans."""
    environments: Environments
    plan: tuple[str, ...] = ()
    """The runbook: required steps, in their default order. By default migrate, deploy, flags."""
    flags: Flags | None = None
    migrate: Annotated[Step | None, expansion.OrPreset(MIGRATE, Step | None)] = None
    deploy: Annotated[Step, expansion.OrPreset(DEPLOY, Step)]
    steps: dict[Name, Step] = Field(default={})
    """What else the agent may use."""
    params: dict[Identifier, Param] = Field(default={})
    facts: dict[Identifier, Command] = Field(default={})
    """Commands that each print one short value, on which a lesson can depend."""
    logs: Command | None = None
    """Read after a failure, before the undo."""
    prechecks: Prechecks = Field(default={})
    """Read-only commands that must pass before any change. Also turns a preset's off, as in `locks: off`."""
    probes: Probes = Field(default={})
    """Read-only commands that run after a failure, before the undo. What they print is evidence."""
    is_older: Command | None = None
    """Exits 0 if `{revision}` is older than the live one, `{previous}`, and 1 if it is not."""
    smoke: Smoke
    watch: Watch | None = None
    """What must hold for a while after the smoke test, such as an error rate in Prometheus."""
    scripts: Scripts | None = None
    """Lets Claude draft a shell script for a step that the playbook lacks."""

    @property
    def commands(self) -> dict[str, Step]:
        """Every step but `flags`, by name."""
        return ({MIGRATE: self.migrate} if self.migrate else {}) | {DEPLOY: self.deploy} | self.steps

    @property
    def step_names(self) -> tuple[str, ...]:
        return (*self.commands, *([FLAGS] if self.flags else []))

    @property
    def runbook(self) -> tuple[str, ...]:
        return self.plan or tuple(name for name in self.step_names if name not in self.steps)

    @property
    def runbook_with_flags(self) -> tuple[str, ...]:
        """A ticket's flags are set even where the runbook does not mention them."""
        return self.runbook if FLAGS in self.runbook else (*self.runbook, FLAGS)

    @property
    def safeguards(self) -> tuple[str, ...]:
        """The team's own steps that every plan must have."""
        return tuple(name for name in self.plan if name in self.steps)

    def safeguards_before_migrate(self, steps: Sequence[str]) -> tuple[str, ...]:
        """Of a plan's steps, in its order. None if it does not migrate."""
        return tuple(name for name in before_migrate(steps) if name in self.safeguards)

    @property
    def drains(self) -> tuple[str, ...]:
        """The runbook's temporary steps that are in force on a target only for its own wave."""
        ahead = takewhile(self.runs_on_each_target, reversed(self.runbook[: self.runbook.index(DEPLOY)]))
        return tuple(name for name in ahead if self.steps[name].temporary)

    @property
    def pins(self) -> list[Pin]:
        fixed = [name for name in self.safeguards_before_migrate(self.plan) if not self.steps[name].movable]
        drains = (Pin(name, DEPLOY, f"{name} prepares each target for deploy") for name in self.drains)
        return [*declared(self._placements), *map(ahead_of_migrate, fixed), *drains]

    def pins_after_failure(self, step: str, steps: Sequence[str]) -> list[Pin]:
        """The further pins, once `step` has failed in a plan of these steps."""
        is_fixed = step in self.safeguards and step in steps and not self.steps[step].movable
        return after_failure(step, steps) if is_fixed else []

    @property
    def _placements(self) -> dict[str, Placement]:
        return {**self.commands, **({FLAGS: self.flags} if self.flags else {})}

    @property
    def digest(self) -> str:
        """It leaves out `is_broken`, which changes no plan, and which the presets of earlier releases lacked."""
        text = self.model_dump_json(exclude_defaults=True, exclude={DEPLOY: {"is_broken"}})
        return sha256(text.encode()).hexdigest()[:16]

    def templates(self) -> Iterator[tuple[str, Command]]:
        """All that may hold placeholders, each with its place in the playbook."""
        for name, step in self.commands.items():
            for field in ("run", "current", "undo", "until", "is_broken"):
                if command := getattr(step, field):
                    yield f"{'steps.' if name in self.steps else ''}{name}.{field}", command
        yield from ((f"facts.{name}", command) for name, command in self.facts.items())
        yield from ((f"prechecks.{name}.run", each.run) for name, each in self.prechecks.items() if each.run)
        yield from ((f"probes.{name}.run", each.run) for name, each in self.probes.items())
        if self.logs:
            yield "logs", self.logs
        if self.is_older:
            yield "is_older", self.is_older
        if self.scripts:
            yield "scripts.test", self.scripts.test
        if self.flags:
            yield from self.flags.templates()
        yield from self.smoke.templates()
        if self.watch:
            yield from self.watch.templates()

    @model_validator(mode="before")
    @classmethod
    def _expand_presets(cls, data: object) -> object:
        return expansion.expanded(data) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        if taken := self.steps.keys() & {*BUILT_IN_STEPS, *([WATCH] if self.watch else [])}:
            raise ValueError(f"steps: {min(taken)!r} is a built-in step; choose another name")
        if not self.deploy.run or self.deploy.temporary:
            raise ValueError("deploy: needs `run`, and cannot be temporary")
        if stray := [name for name, step in self.commands.items() if step.is_broken and name != DEPLOY]:
            raise ValueError(f"{stray[0]}: only `deploy` takes `is_broken`")
        for name in self.plan:
            if name == WATCH and self.watch:
                raise ValueError("plan: leave out 'watch'; the watch always follows the smoke test")
            if name == SMOKE:
                raise ValueError("plan: leave out 'smoke'; the smoke test always runs last")
            if name not in self.step_names:
                raise ValueError(f"plan: {unknown('step', name, self.step_names)}")
            if self.plan.count(name) > 1:
                raise ValueError(f"plan: {name!r} is listed twice")
        if DEPLOY not in self.runbook:
            raise ValueError("plan: must include 'deploy'")
        if self.is_older and not self.deploy.current:
            raise ValueError("is_older: needs deploy.current, which says what is live")
        for name, precheck in self.prechecks.items():
            if precheck.before and precheck.before not in self.step_names:
                raise ValueError(f"prechecks.{name}.before: {unknown('step', precheck.before, self.step_names)}")
        if "environment" in self.facts:
            raise ValueError("facts: 'environment' is a built-in fact; choose another name")
        return self

    @model_validator(mode="after")
    def _pins_can_hold(self) -> Self:
        for name, step in self._placements.items():
            for field, others in (("before", step.before), ("after", step.after)):
                place = f"{'steps.' if name in self.steps else ''}{name}.{field}"
                if SMOKE in others:
                    raise ValueError(f"{place}: leave out 'smoke'; the smoke test always runs last")
                if name in others:
                    raise ValueError(f"{place}: a step cannot run {field} itself")
                if strays := [other for other in others if other not in self.step_names]:
                    raise ValueError(f"{place}: {unknown('step', strays[0], self.step_names)}")
        if circle := cycle((pin.first, pin.then) for pin in self.pins):
            raise ValueError(f"no order can have {' before '.join(circle)}; remove a `before` or an `after`")
        if broken := [pin for pin in self.pins if pin.is_broken_by(self.runbook)]:
            order = ", ".join(self.runbook)
            raise ValueError(f"plan: the order is {order}, but {broken[0].why}; change `plan` or the pin")
        return self

    @model_validator(mode="after")
    def _placeholders_are_known(self) -> Self:
        journaled = {
            f"{name}.{field}" for name in self.commands for field in ("run", "undo") if self._has_current(name)
        } | {"is_older"}
        templates = [(place, names_in(*template)) for place, template in self.templates()]
        for name, environment, places in self._places(templates):
            known = [*_BUILT_IN, *self.params, *environment.vars]
            if twice := [each for each in known if known.count(each) > 1]:
                raise ValueError(f"{twice[0]!r} is already a placeholder; rename the parameter or variable")
            for place, used in places:
                if stray := used - set(known):
                    raise ValueError(f"{place}: in {name}, {unknown('placeholder', min(stray), known)}")
                if "url" in used and not environment.url:
                    raise ValueError(f"{place}: needs environments.{name}.url")
                if "previous" in used and place.removeprefix("steps.") not in journaled:
                    raise ValueError(f"{place}: {{previous}} works only in `run` and `undo` of a step with `current`")
        return self

    def _places(self, templates: _Uses) -> Iterator[tuple[str, Environment, _Uses]]:
        """Each environment and target, with the templates that are filled in there."""
        once = [f"steps.{name}." for name in self.steps if not self.runs_on_each_target(name)]
        shared = [each for each in templates if each[0].startswith((*once, f"{MIGRATE}.", f"{FLAGS}."))]
        for name, environment in self.environments.items():
            yield name, environment, shared if environment.targets else templates
            yield from (
                (f"{name}.targets.{each}", environment.of_target(each), templates) for each in environment.targets
            )

    @model_validator(mode="after")
    def _targets_can_be_told_apart(self) -> Self:
        if self.migrate and self.migrate.each_target:
            raise ValueError("migrate: runs once, so it cannot have `each_target`; declare another step under `steps`")
        checks = self.smoke.wave_checks or self.smoke.checks
        uses = {
            "deploy.run": names_in(*self.deploy.run or ()),
            "the smoke test": names_in(*(word for check in checks for word in check.request)),
        }
        for name, environment in self.environments.items():
            places = {each: environment.of_target(each) for each in environment.targets}
            for what, used in uses.items():
                values = ((each.vars | {"url": each.url}, key) for key, each in places.items())
                seen: dict[tuple[str | None, ...], str] = {}
                for filled, target in ((tuple(map(each.get, sorted(used))), key) for each, key in values):
                    if (other := seen.setdefault(filled, target)) != target:
                        raise ValueError(
                            f"environments.{name}.targets: {what} would be the same for {other} and {target}; "
                            "give each its own `url` or `vars`, and use them there"
                        )
        return self

    def runs_on_each_target(self, step: str) -> bool:
        return step == DEPLOY or (step in self.steps and self.steps[step].each_target)

    def _has_current(self, step: str) -> bool:
        return self.commands[step].current is not None
