"""Builds a worker. `python worker.py` runs one, as `twiceshy worker` does."""

import asyncio
import runpy
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, closing
from datetime import timedelta
from importlib.metadata import version

from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from activities.brain.claude.conversations import Conversations
from activities.brain.claude.lookups import Lookups
from activities.brain.claude.releases import Releases
from activities.brain.rules import RulesActivities
from activities.checks.investigator import Investigator
from activities.checks.prechecks import Prechecks
from activities.checks.read_ahead import ReadAhead
from activities.checks.schemas import Schemas
from activities.checks.smoke import Evaluator, http_client
from activities.checks.watcher import Watcher
from activities.commands.context import Observer
from activities.commands.launcher import Launcher
from activities.commands.pruning import keep_pruning
from activities.commands.sending import keep_sending
from activities.commands.steps import Steps
from activities.copies import Copies
from activities.flags import FlagService
from activities.interceptor import HEARTBEAT_SECONDS, ActivityInterceptor
from activities.leases import Leases
from activities.memory import Recollection
from activities.notify.announcer import Announcer
from activities.playbooks import Playbooks
from activities.records import Records
from activities.review.changes import Changes
from activities.review.reading import Reader
from activities.review.reports import Reports
from activities.review.stages import ReviewStages
from activities.sandbox.script_tests import ScriptTester
from activities.trackers.tracker import Tracker
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.workspace import Workspace
from workflows.deploy.workflow import DeployWorkflow
from workflows.lease import LeaseWorkflow
from workflows.reading import ReadCurrentWorkflow
from workflows.reflection import ReflectionWorkflow
from workflows.rehearsal import RehearsalWorkflow
from workflows.review.apply import ApplyWorkflow
from workflows.review.workflow import ReviewWorkflow
from workflows.target import TargetWorkflow
from workflows.ticket_rehearsal import TicketRehearsalWorkflow
from workflows.watch import WatchWorkflow

WORKFLOWS = (
    DeployWorkflow,
    TargetWorkflow,
    RehearsalWorkflow,
    TicketRehearsalWorkflow,
    WatchWorkflow,
    ReflectionWorkflow,
    LeaseWorkflow,
    ReviewWorkflow,
    ApplyWorkflow,
    ReadCurrentWorkflow,
)
# The sandbox imports `workflows` afresh for each run, which slows every ticket. The replay tests use it.
RUNNER = UnsandboxedWorkflowRunner()
_SLOTS = 100
_CACHED = 150  # a run or a lease beyond these is replayed when it next moves, so runs that wait cost no memory


@asynccontextmanager
async def running(
    client: Client,
    workspace: Workspace,
    link: Callable[[Run], str | None],
    echo: Callable[[Report], None],
    queues: Sequence[str] = (DEFAULT_QUEUE,),
    identity: str | None = None,
    drain: timedelta = timedelta(seconds=10),
    stand_ins: Sequence[object] = (),
) -> AsyncIterator[None]:
    """On the way out the worker drains. A command that outlasts that runs on, and the next worker joins it."""
    async with http_client() as http, AsyncExitStack() as workers:
        observer = Observer(workspace)
        flags = FlagService(http, workspace)
        launcher = workers.enter_context(closing(Launcher(workspace)))
        read_ahead = ReadAhead(observer, flags)
        launcher.watch_open_commands()
        for chore in (keep_sending, keep_pruning):
            workers.callback(asyncio.create_task(chore(workspace)).cancel)
        activities = _activities_of(
            *(Leases(client, workspace), Playbooks(workspace), Records(workspace), Schemas(workspace)),
            *(observer, flags, Steps(workspace, launcher, read_ahead), Evaluator(http, workspace, read_ahead)),
            *(RulesActivities(workspace), Conversations(workspace), Lookups(workspace), ScriptTester(workspace)),
            Releases(workspace),
            *(Announcer(workspace, link, echo), Tracker(http, workspace, link)),
            *(ReviewStages(client, workspace), Reader(workspace), Changes(workspace), Reports(workspace)),
            *(Prechecks(workspace), Copies(workspace)),
            *(Recollection(workspace), Investigator(workspace), Watcher(http, workspace)),
            *stand_ins,
        )
        threads = workers.enter_context(ThreadPoolExecutor(_SLOTS * len(queues)))
        for queue in queues:
            worker = Worker(
                client,
                task_queue=queue,
                identity=identity,
                build_id=version("twiceshy"),  # by default the SDK hashes every loaded module
                workflows=WORKFLOWS,
                workflow_runner=RUNNER,
                activities=activities,
                activity_executor=threads,
                max_concurrent_activities=_SLOTS,
                max_concurrent_workflow_tasks=8,  # replays share a core, so too many at once would all time out
                max_cached_workflows=_CACHED,
                interceptors=[ActivityInterceptor(workspace.redact)],
                max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
                sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
                graceful_shutdown_timeout=drain,
            )
            await workers.enter_async_context(worker)
        yield


def _activities_of(*owners: object) -> list[Callable[..., object]]:
    """Each method that is marked `activity.defn`. Of two with one name, the later stands in for the earlier."""
    named = {
        name: getattr(owner, name)
        for owner in owners
        for name, member in vars(type(owner)).items()
        if hasattr(member, "__temporal_activity_definition")
    }
    return list(named.values())


if __name__ == "__main__":
    # Options, the config and the embedded server belong to the command line, so this process becomes that.
    sys.argv[1:1] = ["worker"]
    runpy.run_module("twiceshy", run_name="__main__")
