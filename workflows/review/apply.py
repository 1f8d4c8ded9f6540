"""One versioned change: a proposal is applied, or reverted."""

from temporalio import workflow

from activities.review.changes import ChangeRequest, ChangeResult, Changes
from workflows.review import policies


@workflow.defn
class ApplyWorkflow:
    @workflow.run
    async def run(self, order: ChangeRequest) -> ChangeResult:
        """The check of its base, the new version and the record are one transaction, so none is left half done."""
        return await workflow.execute_activity_method(Changes.write_change, order, **policies.STORE)
