"""The Temporal Schedule that starts reviews."""

from datetime import datetime, timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleSpec,
    ScheduleState,
    ScheduleUpdate,
)
from temporalio.service import RPCError, RPCStatusCode

from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.review import cron
from twiceshy_core.review.settings import ReviewSettings
from workflows.review.workflow import ReviewRequest, ReviewWorkflow

_ID = "twiceshy-review"
_ANSWER = timedelta(seconds=20)
# A review reads all that earlier ones missed. So after downtime at most one is made up for, and only a recent one.
_POLICY = SchedulePolicy(overlap=ScheduleOverlapPolicy.SKIP, catchup_window=timedelta(hours=1))


async def keep(client: Client, settings: ReviewSettings) -> None:
    """Make the schedule, or bring it into line with the settings."""
    wanted = Schedule(
        action=ScheduleActionStartWorkflow(ReviewWorkflow.run, ReviewRequest(), id="review", task_queue=DEFAULT_QUEUE),
        spec=ScheduleSpec(cron_expressions=cron.for_temporal(settings.schedule), time_zone_name=settings.timezone),
        policy=_POLICY,
        state=ScheduleState(paused=not settings.enabled, note="Change it with `twiceshy reviews settings`."),
    )
    try:
        await client.create_schedule(_ID, wanted, rpc_timeout=_ANSWER)
    except ScheduleAlreadyRunningError:
        await client.get_schedule_handle(_ID).update(lambda _: ScheduleUpdate(wanted), rpc_timeout=_ANSWER)


async def upcoming(client: Client) -> datetime | None:
    try:
        found = await client.get_schedule_handle(_ID).describe(rpc_timeout=_ANSWER)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None
    return None if found.schedule.state.paused else next(iter(found.info.next_action_times), None)
