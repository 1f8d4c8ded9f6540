"""`worker` and `serve`: a worker that stands until it is stopped."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError
from temporalio import runtime
from temporalio.service import RPCError

from twiceshy.cli import logs
from twiceshy.cli.output import console, print_report
from twiceshy.cli.session import at_desk
from twiceshy.engine.connection import Unreachable
from twiceshy.services.reviews import Reviews
from twiceshy.services.runs import RunService
from twiceshy.services.workers import keep_reconciled, standing
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.fields import duration
from twiceshy_core.model import InputError, named
from twiceshy_core.runs.records import OPEN, Report
from twiceshy_core.workspace import Workspace

_log = logging.getLogger("twiceshy")
_ROUNDS = 10  # seconds


@dataclass(frozen=True)
class Duty:
    queues: list[str] | None
    drain: str
    log_format: str
    metrics: str | None


def work(config: Path, duty: Duty, beside: Callable[[RunService], Awaitable[None]] | None = None) -> int:
    workspace = Workspace(config)
    as_json = named("--log-format", duty.log_format, ("text", "json")) == "json"
    places = (each for playbook in workspace.config.playbooks.values() for each in playbook.environments.values())
    known = [DEFAULT_QUEUE, *(each.task_queue for each in places)]
    queues = sorted({named("task queue", queue, known) for queue in duty.queues or [DEFAULT_QUEUE]})
    try:
        drain = duration(duty.drain)
    except ValueError as error:
        raise InputError(f"--drain: {error}") from None
    logs.start(workspace.redact, as_json=as_json, runs=True)
    _instrument(duty.metrics)

    async def body(desk: RunService) -> int:
        def echo(report: Report) -> None:
            if not as_json:
                print_report(console(), report, desk.engine.link(report.run))

        async with standing(desk, echo, queues, drain):
            _log.info("The worker is ready.%s", f" Temporal UI: {desk.engine.ui}" if desk.engine.ui else "")
            duties = (_prepare(desk), _make_rounds(desk), keep_reconciled(desk, queues))
            chores = [asyncio.create_task(duty) for duty in duties]
            try:
                await (beside(desk) if beside else asyncio.Future())
            finally:
                for chore in chores:
                    chore.cancel()
        return 0

    return at_desk(workspace, body, standing=True) or 0


def _instrument(address: str | None) -> None:
    """The SDK's core serves the metrics, and hands its own log to Python's."""
    forwarding = runtime.LogForwardingConfig(logging.getLogger("temporalio.core"), prepend_target_on_message=False)
    telemetry = runtime.TelemetryConfig(
        logging=runtime.LoggingConfig(runtime.LoggingConfig.default.filter, forwarding),
        metrics=runtime.PrometheusConfig(address) if address else None,
    )
    try:
        runtime.Runtime.set_default(runtime.Runtime(telemetry=telemetry))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"--metrics: cannot listen on {address} ({error}); give a free IP:PORT") from None


async def _prepare(desk: RunService) -> None:
    await Reviews(desk).keep_scheduled()
    while not await asyncio.to_thread(desk.workspace.memory.prepare):
        pass  # a batch at a time, so that a signal is heard


async def _make_rounds(desk: RunService) -> None:
    gauge = runtime.Runtime.default().metric_meter.create_gauge("twiceshy_open_runs")
    while True:
        try:
            counts = Counter(run.status for run in await asyncio.to_thread(desk.workspace.runs.open))
            for status in OPEN:
                gauge.set(counts[status], {"status": status})
            await desk.starter.start_deferred()
            await desk.restore_leases()
        except (SQLAlchemyError, RPCError, Unreachable) as error:
            _log.warning("Cannot look over the open runs: %s", str(error).partition("\n")[0])
        await asyncio.sleep(_ROUNDS)
