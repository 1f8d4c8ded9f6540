"""Kills twiceshy's processes while they deploy, and judges what the service saw. It needs PostgreSQL's programs."""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from tests.chaos.judge import violations
from tests.chaos.run import chaos


def summary(record, faults):
    def tally(things):
        return ", ".join(f"{count} {thing}" for thing, count in Counter(things).most_common()) or "none"

    def seen(*kinds):
        return [event for event in record.events if event.what in kinds]

    yield f"Kills: {tally(victim for victim, _ in faults.kills.elements())}"
    for victim in dict.fromkeys(victim for victim, _ in faults.kills):
        yield f"  {victim}: {tally(moment for killed, moment in faults.kills.elements() if killed == victim)}"
    yield f"Outages: {tally(faults.outages)}"
    yield f"Tickets: {tally(order.kind for order in record.orders.values())}"
    yield f"Endings: {tally(event.step for event in seen('closed'))}"
    yield f"Waits: {tally(event.step for event in seen('asked'))}"
    yield f"Commands: {tally(event.what for event in seen('run', 'undo'))}"
    migrations = {mark for row in record.rows for mark in row.marks}
    yield f"Rows: {len(record.written)} written, under {len(migrations)} migrations that changed them"
    yield f"Rehearsals: {record.rehearsals}, with {len(record.copies)} copies left"
    yield f"Playbooks with a proven lesson: {len(record.lessons)}. Slack posts: {len(record.posts)}"
    for fault, times in faults.recoveries.items():
        if seconds := [each for each, _ in times]:
            late = sum(each > 30 for each in seconds)
            yield (
                f"From {fault} to a run's next progress: median {median(seconds):.1f} s, {late} of {len(seconds)} "
                f"over 30 s, longest {max(seconds):.1f} s ({max(times)[1]})"
            )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1, help="fixes the faults and their order, but not the timing")
    parser.add_argument("--environments", type=int, default=4)
    parser.add_argument("--minutes", type=float, help="stop killing after this long")
    options = parser.parse_args()
    start = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="twiceshy-chaos-"))
    print(f"Logs and the service's record go to {folder}", flush=True)
    record, faults = asyncio.run(chaos(folder, **vars(options)))
    (folder / "record.txt").write_text("".join(f"{event}\n" for event in record.events))
    found = violations(record)
    print(f"Seed {options.seed}, {(time.monotonic() - start) / 60:.1f} minutes", *summary(record, faults), sep="\n")
    print(f"Violations: {len(found)}", *found, sep="\n  ")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
