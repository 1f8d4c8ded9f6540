"""Printing: tables, JSON, and a run's report for a person."""

import json

from rich.console import Console
from rich.table import Table
from rich.text import Text

from twiceshy.api.views import RunView

COLOURS = {"deployed": "green", "resolved": "green", "needs_human": "yellow", "aborted": "red"}


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that a ticket's or a log's brackets stay text. Lines are not wrapped for a pipe."""
    screen = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = 1000
    return screen


def say(*lines: str, style: str = "") -> None:
    """To the person, and not to whatever reads the output."""
    for line in lines:
        console(stderr=True).print(line, style=style, soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def print_rows(
    screen: Console, *rows: tuple[str | Text, ...], header: tuple[str, ...] = (), indent: int = 0, wrap: bool = False
) -> None:
    """Aligned columns. Only the last wraps, unless `wrap` lets them all, and no line ends in padding."""
    table = Table(box=None, show_header=bool(header), header_style="dim", pad_edge=False, padding=(0, 1))
    columns = header or ("",) * len(rows[0])
    for index, name in enumerate(columns):
        table.add_column(name, no_wrap=not wrap and index < len(columns) - 1, overflow="fold")
    for row in rows:
        table.add_row(*row)
    for line in screen.render_lines(table, screen.options.update_width(screen.width - indent), pad=False):
        text = Text.assemble(" " * indent, *((part.text, part.style or "") for part in line))
        text.rstrip()
        screen.print(text, soft_wrap=True)


def print_run(
    screen: Console, run: RunView, link: str | None = None, *, trials: bool = True, example: bool = True
) -> None:
    screen.print(run.title, style=f"bold {COLOURS.get(run.status, '')}")
    rows = [*run.facts, *(run.trials if trials else ()), *run.decisions]
    rows += [("Send" if index == 0 else "", f"{verb}: {effect}") for index, (verb, effect) in enumerate(run.options)]
    rows += [("For example", run.command)] if run.command and example else []
    print_rows(screen, *((Text(label, "dim"), text) for label, text in rows), indent=2)
    for heading, script in run.scripts:
        screen.print(f"\n{heading}", style="bold")
        screen.print(script, soft_wrap=True)
    if link:
        screen.print(f"  {link}", soft_wrap=True)
