"""`plan`."""

from pathlib import Path

from twiceshy.api import plans
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.cli.running import load


def plan(config: Path, path: Path, json: bool) -> None:
    backend = open_backend(config)
    [ticket] = load(backend, [path])
    shown = backend.call(plans.preview_ticket(ticket))
    if json:
        return print_json(shown.plan)
    screen = console()
    screen.print(shown.title, style="bold")
    print_rows(screen, *shown.steps, indent=2)
    screen.print("What is at stake", style="bold")
    print_rows(screen, *shown.risk, indent=2)
    for text, style in shown.remarks:
        screen.print(text, style=style)
    return None
