"""`list` and `show`. They work while Temporal is down."""

from pathlib import Path

from rich.text import Text

from twiceshy.api import history
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import COLOURS, console, print_json, print_rows, print_run


def list_runs(config: Path, limit: int, json: bool) -> None:
    backend = open_backend(config, forgiving=True)
    listed = backend.every(history.list_run_views(), limit)
    if json:
        return print_json([each.run for each in listed])
    for warning in backend.call(history.list_warnings()):
        console().print(warning, style="yellow", soft_wrap=True)
    if not listed:
        return print("No runs yet. Start one with `twiceshy run TICKET`.")
    rows = []
    for each in listed:
        run = each.run
        aside = "incident" if run.get("incident") is not None else run["reason"]
        colour = "red" if aside == "incident" else COLOURS.get(run["status"], "")
        status = Text(run["status"] + (f" ({aside})" if aside else ""), colour)
        rows.append((run["ticket"], status, str(len(run["trials"])), each.started, run["workflow_id"]))
    return print_rows(console(), *rows, header=("TICKET", "STATUS", "TRIALS", "STARTED (UTC)", "WORKFLOW"))


def show(config: Path, name: str, json: bool) -> None:
    run = open_backend(config, forgiving=True).call(history.show_run_view(name))
    if json:
        return print_json(run.run)
    screen = console()
    print_run(screen, run)
    if run.outdated:
        screen.print(run.outdated, style="yellow", soft_wrap=True)
    for title, text in run.last_words:
        screen.print(f"\n{title}:", style="dim")
        screen.print(text, soft_wrap=True)
    return None
