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
    sections = {"What binds it": shown.binding, "What does not bind it": shown.not_binding}
    for title, rows in (*sections.items(), ("What is at stake", shown.risk)):
        if rows:
            screen.print(title, style="bold")
            print_rows(screen, *rows, indent=2)
    for text, style in shown.remarks:
        screen.print(text, style=style)
    return None
