"""The commands behind the presets' own prechecks and probes. They are not in a playbook, whose digest must not move."""

from collections.abc import Iterator

from twiceshy_core.config.fields import Command
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.prechecks import IMAGE, INDEXES, LOCKS, MIGRATIONS, REVISION, Precheck, Probe
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.migrations import inspection
from twiceshy_core.config.steps import DEPLOY, MIGRATE

_PRECHECKS = {DEPLOY: (IMAGE,), MIGRATE: (REVISION, MIGRATIONS, INDEXES, LOCKS)}
_DATABASE = ("database", "Transactions that hold tables, and indexes that are not valid")
_PROBES = {
    "alembic": _DATABASE,
    "django": _DATABASE,
    "container": ("container", "The container's state, and how it last ended"),
    "kubernetes": ("pods", "The newest pods' states, and why any is pending"),
}


def is_on(playbook: Playbook, precheck: str) -> bool:
    return playbook.prechecks.get(precheck, Precheck()).enabled


def prechecks(playbook: Playbook) -> Iterator[tuple[str, tuple[str, ...], Command]]:
    """Each step that has any turned on, with their names and the command that prints their verdicts as JSON."""
    for step, call in _calls(playbook):
        if names := tuple(name for name in _PRECHECKS[step] if is_on(playbook, name)):
            yield step, names, Call(call.program, "precheck", call.options).argv


def probes(playbook: Playbook) -> dict[str, Probe]:
    """The presets' and the playbook's own, which win."""
    found = {}
    for _, call in _calls(playbook):
        name, about = _PROBES[call.program]
        found[name] = Probe(about=about, run=Call(call.program, "probe", call.options).argv)
    return found | playbook.probes


def _calls(playbook: Playbook) -> Iterator[tuple[str, Call]]:
    for step, command in ((DEPLOY, playbook.deploy.run), (MIGRATE, inspection(playbook.migrate))):
        if command and (call := Call.of(command)) and call.program in _PROBES:
            yield step, call
