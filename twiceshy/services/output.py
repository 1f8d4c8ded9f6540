"""Reading what a run's commands printed. It needs only the store."""

from collections.abc import Callable, Iterator

from twiceshy.services.run_records import RunRecords
from twiceshy_core.runs.output import Output, Passage, RunOutput, Transcript
from twiceshy_core.runs.records import OPEN, Run
from twiceshy_core.store.output import Outputs
from twiceshy_core.workspace import Workspace

_LATEST = 32_000  # bytes


class OutputService:
    def __init__(self, workspace: Workspace) -> None:
        self._runs = RunRecords(workspace)
        self._outputs = Outputs(workspace.database)

    def after(self, name: str, cursor: int = 0) -> RunOutput:
        return self._read(name, lambda run_id: self._outputs.after(run_id, cursor))

    def latest(self, name: str) -> RunOutput:
        return self._read(name, lambda run_id: self._outputs.latest(run_id, _LATEST))

    def whole(self, name: str) -> Iterator[Passage]:
        transcript = Transcript()
        output = self.after(name)
        if output.missing:
            yield Passage(kind="note", text=output.missing)
        yield from transcript.of(output.pieces)
        while output.more:
            output = self.after(output.workflow_id, output.cursor)
            yield from transcript.of(output.pieces)

    def _read(self, name: str, read: Callable[[str], Output]) -> RunOutput:
        """The run is read first, so that one which has stopped comes with its last lines."""
        run = self._runs.find(name)
        stop = self._why_stopped(run)
        standing = f"{run.ticket.id} {stop or f'is {run.status}: {run.doing}'}"
        return RunOutput(
            **dict(read(run.id)), workflow_id=run.id, status=run.status, goes_on=not stop, standing=standing
        )

    def _why_stopped(self, run: Run) -> str | None:
        if run.status not in OPEN:
            return f"has ended as {run.status}. {run.doing}"
        if run.question:
            return f"waits for a person. See `twiceshy show {run.id}`."
        if run.hold:
            return f"waits until someone unlocks {run.hold.playbook} {run.hold.environment}."
        if run.status == "queued" and (blocker := self._runs.blocker(run)):
            return f"is queued behind {blocker.ticket.id}, which waits for a person."
        return None
