"""The commands behind the presets' own prechecks and probes. They are not in a playbook, whose digest must not move."""

from collections.abc import Iterator

from twiceshy_core.config.fields import Command
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.prechecks import Precheck, Probe
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.migrations import inspection
from twiceshy_core.config.steps import DEPLOY, MIGRATE


def is_on(playbook: Playbook, precheck: str) -> bool:
    return playbook.prechecks.get(precheck, Precheck()).enabled


def prechecks(playbook: Playbook) -> Iterator[tuple[str, tuple[str, ...], Command]]:
    """Each step that has any turned on, with their names and the command that prints their verdicts as JSON."""
    for step, call in _calls(playbook):
        if names := tuple(name for name in catalog.preset(call.program).prechecks if is_on(playbook, name)):
            yield step, names, Call(call.program, "precheck", call.options).argv


def probes(playbook: Playbook) -> dict[str, Probe]:
    """The presets' and the playbook's own, which win."""
    found = {}
    for _, call in _calls(playbook):
        name, about = catalog.preset(call.program).probe
        found[name] = Probe(about=about, run=Call(call.program, "probe", call.options).argv)
    return found | playbook.probes


def _calls(playbook: Playbook) -> Iterator[tuple[str, Call]]:
    for step, command in ((DEPLOY, playbook.deploy.run), (MIGRATE, inspection(playbook.migrate))):
        if command and (call := Call.of(command)) and catalog.step_of(call.program):
            yield step, call
