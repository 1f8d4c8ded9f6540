"""A process that plays the series that come on its input, one at a time, and answers each with a line of JSON.

It cleans up and goes when its input ends, and so also when the benchmark is interrupted or killed.
"""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from temporalio.client import Client

from twiceshy.engine.connection import Engine
from twiceshy.engine.embedded import HOST, shared_server
from twiceshy.engine.encryption import data_converter
from twiceshy.lab.bench.results import Played, Series
from twiceshy.lab.bench.series import play
from twiceshy.lab.bench.worlds import Servers, catalog


async def _serve(home: Path, answers: TextIO) -> None:
    async def answer(series: Series, client: Client, servers: Servers) -> None:
        print((await _played(series, home, client, servers)).model_dump_json(), file=answers, flush=True)

    asked = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(asked), sys.stdin)
    async with shared_server(home) as ports:
        client = await Client.connect(f"{HOST}:{ports.server}", data_converter=data_converter())
        with Servers() as servers:
            line = await asked.readline()
            while line:
                playing = asyncio.create_task(answer(Series.model_validate_json(line), client, servers))
                if not (line := await asked.readline()):
                    playing.cancel()
                with suppress(asyncio.CancelledError):
                    await playing


async def _played(series: Series, home: Path, client: Client, servers: Servers) -> Played:
    try:
        [scenario] = (each for each in catalog() if each.name == series.playbook)
        with TemporaryDirectory(dir=home, ignore_cleanup_errors=True) as folder:
            results = await play(series, scenario, Path(folder), Engine(client, None, embedded=True), servers)
        return Played(results=tuple(results))
    except Exception as error:
        return Played.broken(series, repr(error))


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as output:
        os.dup2(2, 1)  # Temporal's SDK logs to stdout
        asyncio.run(_serve(Path(sys.argv[1]), output))
