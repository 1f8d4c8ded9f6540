"""The processor time of `twiceshy run` on a ticket whose steps are instant: python -m tests.speed.command [PROGRAM...]

Each PROGRAM is a `twiceshy`, such as that of an earlier release. They take turns, each in a home of its own.
The time counts the commands that it starts, but not Temporal's server, which is up after the first round.
"""

import asyncio
import os
import resource
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.speed import site

_ROUNDS = 11


def _used():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def _seconds(program, folder):
    (folder / "ticket.json").write_text(site.ticket().model_dump_json(exclude_defaults=True))
    plain = {name: os.environ.get(name, "") for name in ("PATH", "HOME")}
    before = _used()
    running = await asyncio.create_subprocess_exec(
        program, "run", "ticket.json", cwd=folder, env=plain, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await running.communicate()
    assert running.returncode == 0, printed
    return _used() - before


async def _main(parent, programs):
    folders = {program: parent / str(number) for number, program in enumerate(programs)}
    async with site.serving() as url:
        for folder in folders.values():
            site.write_config(folder, url)
        rounds = [[await _seconds(*each) for each in folders.items()] for _ in range(_ROUNDS)]
    for program, (first, *later) in zip(programs, zip(*rounds, strict=True), strict=True):
        print(f"{program}: {median(later):.2f} s, the median of {len(later)}; {first:.2f} s in a new home")


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        asyncio.run(_main(Path(scratch), sys.argv[1:] or [Path(sys.executable).with_name("twiceshy")]))
