"""`worker` and `serve`: a worker that runs until it is stopped."""

import asyncio
import gc
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError
from temporalio import runtime
from temporalio.service import RPCError

from twiceshy.api.viewing import view
from twiceshy.cli import process_log
from twiceshy.cli.output import console, print_run
from twiceshy.cli.session import run_connected
from twiceshy.engine.connection import Unreachable
from twiceshy.services.config_edits import ConfigEdits, with_each
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.local import open_services
from twiceshy.services.workers import keep_reconciled, standing
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.fields import duration
from twiceshy_core.model import InputError, named
from twiceshy_core.runs.records import OPEN, Report

_log = logging.getLogger("twiceshy")
_PAUSE = 10  # seconds


@dataclass(frozen=True)
class WorkerOptions:
    queues: list[str] | None
    drain: str
    log_format: str
    metrics: str | None


def work(
    config: Path, options: WorkerOptions, beside: Callable[[ConnectedServices], Awaitable[None]] | None = None
) -> int:
    local = open_services(config)
    as_json = named("--log-format", options.log_format, ("text", "json")) == "json"
    places = (each for playbook in local.config.playbooks.values() for each in playbook.environments.values())
    known = [DEFAULT_QUEUE, *(each.task_queue for each in places)]
    queues = sorted({named("task queue", queue, known) for queue in options.queues or [DEFAULT_QUEUE]})
    try:
        drain = duration(options.drain)
    except ValueError as error:
        raise InputError(f"--drain: {error}") from None
    process_log.start(local.redact, as_json=as_json, runs=True)

    async def body(services: ConnectedServices) -> int:
        def echo(report: Report) -> None:
            if not as_json:
                print_run(console(), view(report), services.engine.link(report.run))

        async with standing(services.runs, echo, queues, drain):
            gc.freeze()  # what has been imported
            gc.set_threshold(50_000)  # a command's is higher, but this process lasts
            _log.info("The worker is ready.%s", f" Temporal UI: {services.engine.ui}" if services.engine.ui else "")
            background = (
                ConfigEdits(services.runs.workspace).follow(),
                with_each(lambda: services.config.review, services.reviews.keep_scheduled),
                with_each(lambda: services.config, lambda: _prepare(services)),
                _watch_open_runs(services),
                keep_reconciled(services.runs, queues),
            )
            tasks = [asyncio.create_task(each) for each in background]
            try:
                await (beside(services) if beside else asyncio.Future())
            finally:
                for task in tasks:
                    task.cancel()
        return 0

    return run_connected(local, body, standing=True, metrics=options.metrics) or 0


async def _prepare(services: ConnectedServices) -> None:
    if not services.engine.embedded:
        services.engine.ui = services.config.temporal_ui
    while not await asyncio.to_thread(services.runs.workspace.memory.prepare):
        pass  # a batch at a time, so that a signal is heard


async def _watch_open_runs(services: ConnectedServices) -> None:
    gauge = runtime.Runtime.default().metric_meter.create_gauge("twiceshy_open_runs")
    while True:
        try:
            counts = Counter(run.status for run in await asyncio.to_thread(services.runs.open))
            for status in OPEN:
                gauge.set(counts[status], {"status": status})
            await services.runs.starter.start_deferred()
            await services.runs.restore_leases()
        except (SQLAlchemyError, RPCError, Unreachable) as error:
            _log.warning("Cannot look over the open runs: %s", str(error).partition("\n")[0])
        await asyncio.sleep(_PAUSE)
