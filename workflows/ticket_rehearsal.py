"""`twiceshy rehearse`: one rehearsal of a ticket's first plan. It takes no lease and stores nothing."""

from temporalio import workflow
from temporalio.exceptions import ActivityError, ChildWorkflowError

from twiceshy_core.runs.rehearsals import Verdict
from workflows.deploy import context, planning, rehearsals
from workflows.deploy.queue import Superseded
from workflows.deploy.request import Request
from workflows.deploy.state import Round
from workflows.stopping import Stopped, stop_for


@workflow.defn
class TicketRehearsalWorkflow:
    @workflow.run
    async def run(self, request: Request) -> Verdict:
        state = request.first_state(workflow.info())
        state.is_recorded = False
        state.round = Round(first=0)
        problem = None
        try:
            found, situation = await context.fetch_context_and_read_flags(state)
            proposed = await planning.plan(state, situation)
            if rehearsals.is_needed(state, proposed, found):
                await rehearsals.once(state, proposed, found)
        except Superseded as why:
            problem = str(why)
        except (Stopped, ActivityError, ChildWorkflowError) as error:
            problem = stop_for(error).why
        return Verdict(report=state.report, problem=problem)
