"""The agent studies its own history, and proposes improvements."""

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError, ChildWorkflowError

from activities.review.changes import ChangeRequest
from activities.review.reading import Reader
from activities.review.reports import Reports
from activities.review.stages import OpenedReview, ReviewStages, Stage
from twiceshy_core.model import Model
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import StatusChange
from workflows.policies import thinking
from workflows.review import policies
from workflows.review.apply import ApplyWorkflow


class ReviewRequest(Model):
    by: str = ""
    force: bool = False


@workflow.defn
class ReviewWorkflow:
    def __init__(self) -> None:
        self._applied: tuple[str, ...] = ()

    @workflow.run
    async def run(self, request: ReviewRequest) -> Stage:
        info = workflow.info()
        stage = Stage(review_id=workflow.uuid4().hex[:10])
        review = Review(
            id=stage.review_id,
            by=request.by,
            started_at=workflow.now(),
            workflow_id=info.workflow_id,
            execution=info.run_id,
        )
        review = await workflow.execute_activity_method(
            ReviewStages.open_review, OpenedReview(review=review, force=request.force), **policies.STORE
        )
        if review.status != "skipped":
            try:
                await self._review(stage)
            except (ActivityError, ChildWorkflowError) as error:
                failed = stage.but(proposals=self._applied, problem=_why(error))
                await workflow.execute_activity_method(ReviewStages.fail_review, failed, **policies.STORE)
        await self._report(stage)
        return stage

    async def _review(self, stage: Stage) -> None:
        drafted = await workflow.execute_activity_method(ReviewStages.study_history, stage, **policies.STUDY)
        read = stage.but(problem=await self._validate(drafted))
        safe = await workflow.execute_activity_method(ReviewStages.publish_proposals, read, **policies.STORE)
        for id in safe.proposals:
            await self._apply(id, stage)
        await workflow.execute_activity_method(
            ReviewStages.close_review, stage.but(proposals=self._applied), **policies.STORE
        )

    async def _validate(self, drafted: Stage) -> str | None:
        """If Claude fails, say why. The checks in code then stand for the rest."""
        for id in drafted.proposals:
            try:
                read = await workflow.execute_activity_method(
                    Reader.read_evidence, drafted.but(proposals=(id,)), **thinking(id)
                )
            except ActivityError as error:
                return _why(error)
            if read.problem:
                return read.problem
        return None

    async def _apply(self, id: str, stage: Stage) -> None:
        event = StatusChange(status="applied", by="auto-apply", at=workflow.now(), note=f"in review {stage.review_id}")
        result = await workflow.execute_child_workflow(
            ApplyWorkflow.run, ChangeRequest(proposal_id=id, event=event), id=f"apply/{id}/{stage.review_id}"
        )
        if not result.refusal:
            self._applied += (id,)

    async def _report(self, stage: Stage) -> None:
        deliveries = await workflow.execute_activity_method(Reports.address_report, stage, **policies.STORE)
        for delivery in deliveries.each:
            try:
                problem = (
                    await workflow.execute_activity_method(Reports.send_report, delivery, **policies.SEND)
                ).problem
            except ActivityError as error:
                problem = _why(error)
            if problem:
                said = f"Slack to {delivery.owner}: {problem}" if delivery.owner else f"E-mail: {problem}"
                await workflow.execute_activity_method(
                    Reports.note_undelivered, stage.but(problem=said), **policies.STORE
                )


def _why(error: ActivityError | ChildWorkflowError) -> str:
    """People are shown only what twiceshy wrote for them. A library's words stay in the log and the history."""
    match error.cause:
        case ActivityError() as inner:
            return _why(inner)
        case ApplicationError(type="ApplicationError" | "InputError") as ours:
            return ours.message[:300]
        case ApplicationError():
            return "the worker met an error, which its log describes"
        case _:
            return "no worker finished it in time"
