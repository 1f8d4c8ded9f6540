"""`status --check`. It is a workflow so that the commands run on a worker of the environment's own task queue."""

from temporalio import workflow

from activities.commands.context import Context, Observer, Questions
from workflows import policies


@workflow.defn
class ReadCurrentWorkflow:
    @workflow.run
    async def run(self, questions: Questions) -> Context:
        return await workflow.execute_activity_method(Observer.read_current, questions, **policies.brief())
