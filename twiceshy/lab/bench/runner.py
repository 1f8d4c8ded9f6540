"""Plays many series at once, each in a lane, on an embedded Temporal server in a scratch home."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from twiceshy.engine.embedded import shared_server
from twiceshy.lab.bench.results import BrainChoice, Played, Series

_LANES_A_CORE = 5  # a series mostly waits
_MOST_LANES = 16
_LONGEST_LINE = 2**24


async def run(wanted: Sequence[Series], tell: Callable[[Series, Played], None]) -> Played:
    """A playbook that broke down under one arm is left out of all, so that the arms keep the same tickets."""
    waiting = iter(wanted)
    answers = list[Played]()

    def note(series: Series, played: Played) -> None:
        answers.append(played)
        tell(series, played)

    with TemporaryDirectory(prefix="twiceshy-bench-", ignore_cleanup_errors=True) as home:
        async with shared_server(Path(home)), asyncio.TaskGroup() as lanes:
            for _ in wanted[: min(_LANES_A_CORE * (os.cpu_count() or 1), _MOST_LANES)]:
                lanes.create_task(_keep_lane(home, wanted[0].brain, waiting, note))
    breakdowns = tuple(each for played in answers for each in played.breakdowns)
    broken = {each.playbook for each in breakdowns}
    results = (each for played in answers for each in played.results if each.playbook not in broken)
    in_order = sorted(results, key=lambda each: (each.arm, each.playbook, each.number))
    return Played(results=tuple(in_order), breakdowns=breakdowns)


async def _keep_lane(
    home: str, brain: BrainChoice, waiting: Iterator[Series], note: Callable[[Series, Played], None]
) -> None:
    lane = await _start_lane(home, brain)
    try:
        for series in waiting:
            assert lane.stdin and lane.stdout
            lane.stdin.write(f"{series.model_dump_json()}\n".encode())
            if (line := await lane.stdout.readline()).endswith(b"\n"):
                note(series, Played.model_validate_json(line))
            else:
                note(series, Played.broken(series, f"its process ended with code {await lane.wait()}"))
                lane = await _start_lane(home, brain)
    finally:
        assert lane.stdin
        lane.stdin.close()
        await lane.communicate()


async def _start_lane(home: str, brain: BrainChoice) -> asyncio.subprocess.Process:
    withheld = ("TWICESHY_", "TEMPORAL_", "SLACK_", *(["ANTHROPIC_"] if brain.kind == "rules" else []))
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "twiceshy.lab.bench.lane", home),
        env={name: value for name, value in os.environ.items() if not name.startswith(withheld)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=_LONGEST_LINE,
        process_group=0,  # Ctrl-C reaches it through its input, so that it stops in good order
    )
