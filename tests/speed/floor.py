"""The least that any Temporal workflow of six steps costs."""

from datetime import timedelta

from temporalio import activity, workflow


@activity.defn
async def nothing() -> None:
    pass


@workflow.defn
class Floor:
    @workflow.run
    async def run(self) -> None:
        for _ in range(6):
            await workflow.execute_activity(nothing, start_to_close_timeout=timedelta(seconds=30))
