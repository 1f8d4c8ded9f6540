"""Printing: tables, JSON, and a run's report for a person."""

import json

from rich.console import Console
from rich.table import Table
from rich.text import Text

from twiceshy_core.messages.summary import decision_line, summarise, trial_line
from twiceshy_core.runs.records import Report

COLOURS = {"deployed": "green", "resolved": "green", "needs_human": "yellow", "aborted": "red"}


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that a ticket's or a log's brackets stay text. Lines are not wrapped for a pipe."""
    screen = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = 1000
    return screen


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


def print_report(
    screen: Console, report: Report, link: str | None = None, *, trials: bool = True, example: bool = True
) -> None:
    summary = summarise(report)
    screen.print(summary.title, style=f"bold {COLOURS.get(report.run.status, '')}")
    rows = list(summary.facts)
    for trial in report.trials if trials else ():
        rows.append((f"Trial {trial.number}", trial_line(trial)))
        rows += [("  Lesson", trial.lesson)] if trial.lesson else []
        rows += [("  No lesson", trial.remark)] if trial.remark else []
    rows += [("Decision", f"{each.at:%Y-%m-%d %H:%M} UTC {decision_line(each)}") for each in report.decisions]
    rows += [
        ("Send" if index == 0 else "", f"{verb}: {effect}") for index, (verb, effect) in enumerate(summary.options)
    ]
    rows += [("For example", summary.command)] if summary.command and example else []
    print_rows(screen, *((Text(label, "dim"), text) for label, text in rows), indent=2)
    for script in summary.scripts:
        screen.print(f"\nScript {script.name}: {script.about}", style="bold")
        screen.print(script.text, soft_wrap=True)
    if link:
        screen.print(f"  {link}", soft_wrap=True)
