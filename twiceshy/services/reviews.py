"""Running reviews, and applying their proposals. What needs no Temporal is in `ReviewRecords`."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy

from activities.review.changes import ChangeRequest
from twiceshy.engine.binary import EngineError
from twiceshy.engine.connection import Engine
from twiceshy.services import schedule
from twiceshy.services.changes import Forbidden, require_editor
from twiceshy.services.review_records import ReviewRecords
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.review import cron
from twiceshy_core.review.findings import Review
from twiceshy_core.review.history import key_of
from twiceshy_core.review.proposals import Proposal, ProposalStatus
from twiceshy_core.review.settings import ADJUSTABLE, ReviewSettings
from twiceshy_core.store.reviews import Adjustment
from twiceshy_core.workspace import Workspace
from workflows.review.apply import ApplyWorkflow
from workflows.review.workflow import ReviewRequest, ReviewWorkflow

_TO_APPLY = timedelta(seconds=60)
_log = logging.getLogger(__name__)
_scheduling: set[asyncio.Task[None]] = set()  # the loop keeps only a weak reference to a task


class ReviewService(ReviewRecords):
    def __init__(self, workspace: Workspace, engine: Engine) -> None:
        super().__init__(workspace)
        self._client = engine.client

    async def run_now(self, by: Person, *, force: bool = False) -> Review:
        """Run a review, or join the one that is running, and wait for it. `force` runs it with too few new runs."""
        require_editor(by)
        try:
            stage = await self._client.execute_workflow(
                ReviewWorkflow.run,
                ReviewRequest(by=by.name, force=force),
                id=await asyncio.to_thread(self._workflow_id, force),
                task_queue=DEFAULT_QUEUE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )
        except WorkflowFailureError:
            raise EngineError("The review did not finish. The worker's log and the Temporal UI show why.") from None
        return await asyncio.to_thread(self.review, stage.review_id)

    async def apply(self, id: str, by: Person, note: str = "") -> Proposal:
        """Run `ApplyWorkflow`, and wait for it."""
        return await self._change(id, "applied", by, note)

    async def revert(self, id: str, by: Person, note: str = "") -> Proposal:
        """Put back what an applied proposal replaced, as a new version."""
        return await self._change(id, "reverted", by, note)

    async def change_settings(self, changes: Mapping[str, object], by: Person) -> ReviewSettings:
        """For owners. Keys are from `ADJUSTABLE`, values may be text, and None goes back to the config's value."""
        if by.role != "owner":
            raise Forbidden(f"{by.name} is not an owner, and only owners change settings")
        written = self._workspace.config.review
        old = await asyncio.to_thread(self.settings)
        given = {name: getattr(written, name, None) if value is None else value for name, value in changes.items()}
        new = old.adjusted(given)
        new = new.but(focus=self._workspace.redact(new.focus))
        if changes.get("schedule") is not None and (flaw := cron.flaw(new.schedule)):
            raise InputError(f"schedule: {flaw}")
        if new.slack_dm and not old.slack_dm and not self._workspace.slack_owners:
            raise InputError("slack_dm: needs a `slack` section in the config, and an owner with a `slack` id")
        if (new.enabled, new.schedule, new.timezone) != (old.enabled, old.schedule, old.timezone):
            await schedule.keep(self._client, new)
        now = datetime.now(UTC)
        values = new.model_dump(mode="json")
        as_written = [name for name in ADJUSTABLE if name in changes and getattr(new, name) == getattr(written, name)]
        changed = [
            Adjustment(name=name, value=values[name], by=by.name, at=now)
            for name in changes
            if name not in as_written and getattr(new, name) != getattr(old, name)
        ]
        await asyncio.to_thread(self._workspace.reviews.adjust, changed, as_written)
        return new

    async def next_review(self) -> datetime | None:
        """None while the schedule is paused, or before a worker has made it."""
        return await schedule.upcoming(self._client)

    async def keep_scheduled(self) -> None:
        """A standing worker calls this as it starts. It raises nothing, and goes on in the background if it is slow."""
        task = asyncio.create_task(self._schedule())
        _scheduling.add(task)
        task.add_done_callback(_scheduling.discard)
        await asyncio.wait([task], timeout=0.5)

    def _workflow_id(self, force: bool) -> str:
        """A workflow outlasts its review for as long as it retries the report, and must not be joined then."""
        log = self._workspace.reviews
        if running := log.latest(1, "running"):
            return running[0].workflow_id
        after = "".join(f"-after-{last.id}" for last in log.latest(1))
        return f"review{after}-forced" if force else f"review{after}"

    async def _schedule(self) -> None:
        pause = 2
        while True:
            try:
                settings = await asyncio.to_thread(self.settings)
                if settings.caveat:
                    _log.warning("The schedule of reviews is %r: %s.", settings.schedule, settings.caveat)
                return await schedule.keep(self._client, settings)
            except Exception as error:
                why = self._workspace.redact(str(error))[:300]
                _log.warning("Reviews are not scheduled yet (next try in %d s): %s", pause, why)
                await asyncio.sleep(pause)
                pause = min(pause * 4, 3600)

    async def _change(self, id: str, status: ProposalStatus, by: Person, note: str) -> Proposal:
        event = self._event(status, by, note)
        proposal = await asyncio.to_thread(self._workspace.proposals.find, id)
        asked = key_of(event.by, event.note)  # a double click joins its own workflow, and nobody else's
        try:
            result = await self._client.execute_workflow(
                ApplyWorkflow.run,
                ChangeRequest(proposal_id=proposal.id, event=event),
                id=f"{'apply' if status == 'applied' else 'revert'}/{proposal.id}/{asked}",
                task_queue=DEFAULT_QUEUE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                execution_timeout=_TO_APPLY,  # so that it cannot happen long after the person was told that it had not
            )
        except WorkflowFailureError:
            raise EngineError(
                f"Proposal {proposal.id} was not {status}. Start a worker on the queue {DEFAULT_QUEUE}, "
                "or read the log of the one that is there."
            ) from None
        if result.refusal:
            raise InputError(result.refusal)
        return await asyncio.to_thread(self.proposal, proposal.id)
