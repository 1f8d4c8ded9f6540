"""Live progress: a line for each thing that has happened and, on a terminal, a spinner for what is happening."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from twiceshy.api.views import RunView
from twiceshy.cli.output import print_rows

_SLOW = 3  # seconds


class Progress:
    def __init__(self, screen: Console) -> None:
        self._screen = screen
        self._said: set[tuple[str, str]] = set()
        self._doing: dict[str, tuple[str, float]] = {}
        self._live: Live | None = None
        self._spinners: dict[str, Spinner] = {}

    def skip(self, run: RunView) -> None:
        """Leave out what happened before now."""
        self._said |= {(run.id, event.key) for event in run.events}

    @contextmanager
    def showing(self) -> Iterator["Progress"]:
        with Live(console=self._screen, transient=True, redirect_stdout=False) as self._live:
            yield self

    def __call__(self, runs: Iterable[RunView]) -> None:
        spinners = []
        for run in runs:
            for event in run.events:
                if (run.id, event.key) not in self._said:
                    self._said.add((run.id, event.key))
                    line = Text.assemble((event.text, event.style), event.aside)
                    print_rows(self._screen, (Text(run.ticket, "dim"), line))
            if run.status in ("queued", "running"):
                spinners.append(self._spinners.setdefault(run.id, Spinner("dots")))
                spinners[-1].update(text=Text(f"{run.ticket} {run.doing}"))
                self._say_if_slow(run)
        if self._live:
            self._live.update(Group(*spinners))

    def _say_if_slow(self, run: RunView) -> None:
        """A log has no spinner, so it is told what is taking the time."""
        key = (run.id, run.doing)
        if self._doing.get(run.id, ("", 0))[0] != run.doing:
            self._doing[run.id] = (run.doing, time.monotonic())
            self._said.discard(key)
        if not self._screen.is_terminal and key not in self._said and time.monotonic() - self._doing[run.id][1] > _SLOW:
            self._said.add(key)
            print_rows(self._screen, (run.ticket, f"… {run.doing}"))
