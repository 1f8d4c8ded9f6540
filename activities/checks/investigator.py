"""Runs probes: side by side, within 5 seconds in all, and with little of their output kept. Then names a cause."""

import asyncio
from typing import Self

from temporalio import activity

from activities.commands import process
from activities.commands.descendants import Descendants
from twiceshy_core.brains.diagnosis.causes import likely_cause
from twiceshy_core.config.prechecks import Probe
from twiceshy_core.config.presets import investigations
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probe_results import ProbeResult, bounded
from twiceshy_core.runs.records import Cause
from twiceshy_core.runs.target import Target
from twiceshy_core.workspace import Workspace

_SECONDS = 4.5
_TO_STOP = 0.3
_EACH = 3000  # characters
_IN_ALL = 12_000


class Probes(Model):
    each: dict[str, Probe]

    @classmethod
    def of(cls, target: Target) -> Self:
        probes = investigations.probes(target.playbook)
        return cls(each={name: probe.but(run=target.argv(probe.run)) for name, probe in probes.items()})


class ProbeResults(Model):
    each: tuple[ProbeResult, ...]


class CauseQuestion(Model):
    failure: Failure
    flags: tuple[str, ...]


class Investigator:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def run_probes(self, probes: Probes) -> ProbeResults:
        size = min(_EACH, _IN_ALL // len(probes.each))
        results = await asyncio.gather(*(self._run(name, probe, size) for name, probe in probes.each.items()))
        return ProbeResults(each=tuple(results))

    @activity.defn(no_thread_cancel_exception=True)
    def find_cause(self, question: CauseQuestion) -> Cause:
        """An activity, because the kinds of failure are read from files."""
        return likely_cause(question.failure, question.flags)

    async def _run(self, name: str, probe: Probe, size: int) -> ProbeResult:
        workspace = self._workspace
        supervision = process.Supervision(Descendants(), grace=_TO_STOP)
        ended = await process.run(
            probe.run, workspace.folder, workspace.command_environment, _SECONDS, supervision=supervision
        )
        output = workspace.redact(ended.output if ended.code == 0 else ended.stdout).strip("\n")
        result = ProbeResult(name=name, about=probe.about[:200], output=bounded(output, size))
        if ended.code == 0:
            return result
        how = f"exited with code {ended.code}" if ended.code else "ran out of time"
        complaint = workspace.redact(ended.stderr).strip()[-300:]
        return result.but(problem=f"{how}: {complaint}" if complaint else how)
