"""A playbook as it runs on an environment's copy, and the proof on paper that it cannot reach the real thing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from twiceshy_core.config.addresses import databases_in, names_address, plain
from twiceshy_core.config.environments import Environment
from twiceshy_core.config.fields import Command
from twiceshy_core.config.placeholders import fill, names_in
from twiceshy_core.config.playbook import Playbook, Step
from twiceshy_core.config.prechecks import SQUAWK, Precheck
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.migrations import is_migration_preset
from twiceshy_core.config.rehearsal import COPY, Rehearsal
from twiceshy_core.config.steps import FLAGS, SMOKE
from twiceshy_core.model import unknown

_ADDRESS_OF_FLAGS = re.compile(r"flags\.(url|project|environment|context\..*)")
_SENT = re.compile(r"smoke\.checks\.\d+\.(?:run|get|post)")


@dataclass(frozen=True)
class Copy:
    name: str
    """The playbook's."""
    real: Playbook
    environment: str
    resolve: Callable[[str], str] = str
    """What a word stands for on the worker, which knows its variables and files."""

    @property
    def rehearsal(self) -> Rehearsal:
        rehearsal = self.real.environments[self.environment].rehearsal
        assert rehearsal
        return rehearsal

    @property
    def id(self) -> str:
        """Of the workflow that uses it. Environments with the same `destroy` command have one copy between them."""
        destroy = self._filled(self.rehearsal.destroy, self._place)
        return f"rehearsal:{sha256(repr(destroy).encode()).hexdigest()[:12]}"

    @cached_property
    def playbook(self) -> Playbook:
        """Nothing that is left in it reaches the real environment, or else `fault` says so."""
        real = self.real
        includes = self.rehearsal.includes
        return real.but(
            environments={self.environment: self._place},
            migrate=real.migrate and self._step("migrate", real.migrate),
            deploy=self._step("deploy", real.deploy),
            steps={name: self._step(name, step) for name, step in real.steps.items()},
            flags=real.flags if includes(FLAGS) else None,
            smoke=real.smoke if includes(SMOKE) else real.smoke.but(checks=()),
            logs=real.logs if real.logs and not self._fault(real.logs) else None,
            facts={},
            prechecks={SQUAWK: Precheck(enabled=False)},
            probes={name: each for name, each in real.probes.items() if not self._fault(each.run)},
            is_older=None,
            watch=None,
        )

    def fault(self) -> str | None:
        """Why this rehearsal must not run."""
        return next(self._faults(), None)

    def _faults(self) -> Iterator[str]:
        rehearsal = self.rehearsal
        known = (*self.real.step_names, SMOKE)
        yield from (f"steps: {unknown('step', name, known)}" for name in rehearsal.steps if name not in known)
        taken = {COPY, "url", *self._values(Environment())}
        yield from (f"vars: {name!r} is already a placeholder" for name in rehearsal.vars if name in taken)
        own = {"create": rehearsal.create, "destroy": rehearsal.destroy, "verify": rehearsal.verify or ()}
        rehearsed = dict(self._rehearsed())
        for place, template in (own | rehearsed).items():
            if lacking := self._lacking(template):
                yield f"{place} uses {{{lacking}}}, so give the copy its own `{lacking}`, as none is inherited"
        if not Call.of(rehearsal.destroy) and (shared := self._shared(rehearsal.destroy)):
            yield f"destroy names {shared}"
        if names_in(*rehearsal.destroy) & rehearsal.vars.keys() and (name := self._same_in(rehearsal.destroy)):
            yield f"destroy is filled in with the values of {name}, so it might remove that. Give the copy its own"
        address = [word for place, words in rehearsed.items() if _ADDRESS_OF_FLAGS.fullmatch(place) for word in words]
        for place, template in rehearsed.items():
            if _ADDRESS_OF_FLAGS.fullmatch(place):
                template = tuple(address)
            if (not place.startswith("smoke.") or _SENT.fullmatch(place)) and (why := self._fault(template)):
                yield f"{place} {why}. Aim it at the copy with a placeholder, or list only the other `steps`"

    def _rehearsed(self) -> Iterator[tuple[str, Command]]:
        for name, step in self.real.commands.items():
            fields = ("run", "current", "until", *["undo"] * step.temporary) if self.rehearsal.includes(name) else ()
            yield from ((f"{name}.{field}", command) for field in fields if (command := getattr(step, field)))
        if self.real.flags and self.rehearsal.includes(FLAGS):
            yield from self.real.flags.templates()
        if self.rehearsal.includes(SMOKE):
            yield from self.real.smoke.but(wave_checks=()).templates()

    def _step(self, name: str, step: Step) -> Step:
        """A copy is thrown away, so only a temporary step is undone on it."""
        if not self.rehearsal.includes(name):
            return Step.model_construct()
        if step.is_broken and self._fault(step.is_broken):
            step = step.but(is_broken=None)
        if step.run and is_migration_preset(step.run):  # nothing needs its `current`, which takes a second to read
            return step.but(undo=None, current=None)
        return step if step.temporary else step.but(undo=None)

    def _fault(self, template: Command) -> str | None:
        if lacking := self._lacking(template):
            return f"uses {{{lacking}}}"
        if name := self._same_in(template):
            return f"would be the same on the copy as in {name}"
        words = self._filled(template, self._place)
        for name, place in self._real_places():
            if place.url and names_address(words, place.url, unless=self._place.url):
                return f"would still name the address of {name}"
        return (shared := self._shared(template)) and f"would still name {shared}"

    def _same_in(self, template: Command) -> str | None:
        """The real place in which it is filled in just as on the copy."""
        on_copy = [plain(word) for word in self._filled(template, self._place)]
        for name, place in self._real_places():
            if on_copy == [plain(word) for word in self._filled(template, place)]:
                return name
        return None

    def _shared(self, template: Command) -> str | None:
        """A real database or address, in a command that differs from the real one in some other way."""
        on_copy = set(databases_in(self._filled(template, self._place)))
        uses_url = self._place.url and "url" in names_in(*template)
        for name, place in self._real_places():
            real = [*map(self.resolve, place.vars.values())]
            real += self._filled(template, place) if template != self.rehearsal.destroy else ()
            if on_copy.intersection(databases_in(real)):
                return f"a database of {name}"
            if uses_url and plain(self._place.url or "") == plain(place.url or ""):
                return f"the address of {name}"
        return None

    def _real_places(self) -> Iterator[tuple[str, Environment]]:
        for name, place in self.real.environments.items():
            yield name, place.but(vars=place.vars | {"environment": name})
            for target, its in ((each, place.of_target(each)) for each in place.targets):
                yield f"{name}'s {target}", its.but(vars=its.vars | {"environment": name})

    def _lacking(self, template: Command) -> str | None:
        given = self._values(self._place).keys() - ({"url"} if not self._place.url else set())
        return min(names_in(*template) - given, default=None)

    @cached_property
    def _place(self) -> Environment:
        mark = {COPY: sha256(f"{self.name}/{self.environment}".encode()).hexdigest()[:10]}
        values = {name: value.replace(f"{{{COPY}}}", mark[COPY]) for name, value in self.rehearsal.vars.items()}
        url = self.rehearsal.url and self.rehearsal.url.replace(f"{{{COPY}}}", mark[COPY])
        return Environment.model_construct(url=url, vars=values | mark)

    def _filled(self, template: Command, place: Environment) -> list[str]:
        values = dict.fromkeys(names_in(*template), "") | self._values(place)
        return [self.resolve(fill(word, values)) for word in template]

    def _values(self, place: Environment) -> dict[str, str]:
        same = {name: f"<{name}>" for name in ("revision", "previous", "ticket", *self.real.params)}
        return same | {"environment": self.environment, "url": (place.url or "").rstrip("/")} | place.vars
