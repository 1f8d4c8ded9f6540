"""Runs a command's asynchronous body, with a connection and a clean end on Ctrl-C or SIGTERM."""

import asyncio
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import cache
from typing import TypeVar

from temporalio import activity, runtime

from twiceshy.cli import process_log
from twiceshy.engine.connection import Unreachable
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.local import Services
from twiceshy_core.model import InputError

_R = TypeVar("_R")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_connected(
    local: Services,
    body: Callable[[ConnectedServices], Awaitable[_R]],
    *,
    embedded: bool = False,
    standing: bool = False,
    metrics: str | None = None,
    offline: Callable[[], _R] | None = None,
) -> _R | None:
    """The body's result, or None if a signal stopped it. `offline` runs instead if Temporal cannot be reached."""
    process_log.start(local.redact)  # unless a standing worker has started its own
    activity.logger.activity_info_on_message = False
    _instrument(metrics)

    async def main() -> _R:
        loop = asyncio.get_running_loop()
        task = asyncio.current_task()

        def stop() -> None:
            logging.getLogger("twiceshy").warning("Stopping. A second Ctrl-C is safe, and skips the wait.")
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            assert task
            task.cancel()

        for number in _SIGNALS:
            loop.add_signal_handler(number, stop)
        async with AsyncExitStack() as stack:
            try:
                services = await stack.enter_async_context(local.connect(embedded=embedded, standing=standing))
            except Unreachable as error:
                if not offline:
                    raise
                print(error, file=sys.stderr)
                return offline()
            return await body(services)

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        return None


@cache
def _instrument(address: str | None) -> None:
    """The SDK's core serves the metrics, and hands its log to Python's. Left alone, it would spoil `--json`."""
    forwarding = runtime.LogForwardingConfig(logging.getLogger("temporalio.core"), prepend_target_on_message=False)
    telemetry = runtime.TelemetryConfig(
        logging=runtime.LoggingConfig(runtime.LoggingConfig.default.filter, forwarding),
        metrics=runtime.PrometheusConfig(address) if address else None,
    )
    try:
        runtime.Runtime.set_default(runtime.Runtime(telemetry=telemetry), error_if_already_set=False)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"--metrics: cannot listen on {address} ({error}); give a free IP:PORT") from None
