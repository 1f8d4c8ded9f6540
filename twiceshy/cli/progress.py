"""Live progress: a line for each thing that has happened and, on a terminal, a spinner for what is happening."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from twiceshy.cli.output import print_rows
from twiceshy_core.messages.summary import tolerated, undo_line
from twiceshy_core.runs.records import Report, Run

_PLANNERS = {
    "rules": "",
    "claude": ", planned by Claude",
    "reused": ", as the last three times",
    "promoted": ", as it passed before",
}
_SLOW = 3  # seconds


class Progress:
    def __init__(self, screen: Console) -> None:
        self._screen = screen
        self._said: set[tuple[str, str]] = set()
        self._doing: dict[str, tuple[str, float]] = {}
        self._live: Live | None = None
        self._spinners: dict[str, Spinner] = {}

    def skip(self, report: Report) -> None:
        """Leave out what happened before now."""
        self._said |= {(report.run.id, key) for key, _ in _events(report)}

    @contextmanager
    def showing(self) -> Iterator["Progress"]:
        with Live(console=self._screen, transient=True, redirect_stdout=False) as self._live:
            yield self

    def __call__(self, reports: Sequence[Report]) -> None:
        spinners = []
        for report in reports:
            run = report.run
            for key, line in _events(report):
                if (run.id, key) not in self._said:
                    self._said.add((run.id, key))
                    print_rows(self._screen, (Text(run.ticket.id, "dim"), line))
            if run.status in ("queued", "running"):
                spinners.append(self._spinners.setdefault(run.id, Spinner("dots")))
                spinners[-1].update(text=Text(f"{run.ticket.id} {run.doing}"))
                self._say_if_slow(run)
        if self._live:
            self._live.update(Group(*spinners))

    def _say_if_slow(self, run: Run) -> None:
        """A log has no spinner, so it is told what is taking the time."""
        key = (run.id, run.doing)
        if self._doing.get(run.id, ("", 0))[0] != run.doing:
            self._doing[run.id] = (run.doing, time.monotonic())
            self._said.discard(key)
        if not self._screen.is_terminal and key not in self._said and time.monotonic() - self._doing[run.id][1] > _SLOW:
            self._said.add(key)
            print_rows(self._screen, (run.ticket.id, f"… {run.doing}"))


def _events(report: Report) -> Iterator[tuple[str, Text]]:
    for trial in report.trials:
        number = trial.number
        following = f", following {len(trial.lessons)} lesson{'s' * (len(trial.lessons) > 1)}" if trial.lessons else ""
        yield (
            f"start {number}",
            Text.assemble((f"trial {number}: {trial.plan}", "bold"), _PLANNERS[trial.brain], following),
        )
        if trial.failure:
            yield f"end {number}", Text(f"✗ {trial.failure.step} {trial.failure.brief}", "red")
        if trial.passed:
            yield f"end {number}", Text(f"✓ the smoke test passed{tolerated(trial)}", "green")
        if trial.rolled_back:
            yield f"undo {number}", Text(f"↩ {undo_line(trial)}")
        if trial.lesson or trial.remark:
            yield f"lesson {number}", Text(f"✎ {trial.lesson}" if trial.lesson else f"· {trial.remark}", "cyan")
