"""Runs a command's asynchronous body, with a connection and a clean end on Ctrl-C or SIGTERM."""

import asyncio
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from temporalio import activity

from twiceshy.cli import logs
from twiceshy.engine.connection import Unreachable, connected
from twiceshy.engine.encryption import agree_on_keys
from twiceshy.services import last_config
from twiceshy.services.runs import RunService
from twiceshy.services.workers import claim_home
from twiceshy_core.store.keys import Keys
from twiceshy_core.workspace import Workspace

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def at_desk(
    workspace: Workspace,
    body: Callable[[RunService], Awaitable[int]],
    *,
    embedded: bool = False,
    standing: bool = False,
    offline: Callable[[], int] | None = None,
) -> int | None:
    """The body's exit code, or None if a signal stopped it."""
    claim_home(workspace)
    last_config.keep(workspace)
    logs.start(workspace.redact)  # unless a standing worker has started its own
    activity.logger.activity_info_on_message = False

    async def main() -> int:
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
                engine = await stack.enter_async_context(connected(workspace, embedded=embedded))
            except Unreachable as error:
                if not offline:
                    raise
                print(error, file=sys.stderr)
                return offline()
            agree_on_keys(Keys(workspace.database), standing=standing)
            return await body(RunService(workspace, engine))

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        return None
