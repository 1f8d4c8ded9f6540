"""`list` and `show`. They read only the store, so they work while Temporal is down."""

from pathlib import Path

from rich.text import Text

from twiceshy.cli.output import COLOURS, console, print_json, print_report, print_rows
from twiceshy.services.local import open_services
from twiceshy.services.run_json import as_json


def list_runs(config: Path, limit: int, json: bool) -> None:
    services = open_services(config, forgiving=True)
    reports = services.runs.latest(limit)
    if json:
        return print_json([as_json(report) for report in reports])
    for warning in (*services.environments.locks(), *services.environments.doubts()):
        console().print(str(warning), style="yellow", soft_wrap=True)
    if not reports:
        return print("No runs yet. Start one with `twiceshy run TICKET`.")
    rows = []
    for report in reports:
        run = report.run
        ticket = report.run.ticket
        status = Text(run.status + (f" ({run.question.reason})" if run.question else ""), COLOURS.get(run.status, ""))
        started = f"{report.trials[0].started_at:%Y-%m-%d %H:%M}" if report.trials else ""
        rows.append((ticket.id, status, str(len(report.trials)), started, run.id))
    return print_rows(console(), *rows, header=("TICKET", "STATUS", "TRIALS", "STARTED (UTC)", "WORKFLOW"))


def show(config: Path, name: str, json: bool) -> None:
    runs = open_services(config, forgiving=True).runs
    report = runs.report(name)
    if json:
        return print_json(as_json(report))
    screen = console()
    print_report(screen, report)
    if since := runs.outdated(report.run):
        screen.print(since, style="yellow", soft_wrap=True)
    if report.trials and (failure := report.trials[-1].failure):
        for title, text in ((f"The last lines from {failure.step}", failure.output), ("The last logs", failure.logs)):
            if text:
                screen.print(f"\n{title}:", style="dim")
                screen.print("\n".join(text.splitlines()[-20:]), soft_wrap=True)
    return None
