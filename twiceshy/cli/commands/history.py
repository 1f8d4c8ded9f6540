"""The commands that read past and open runs."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, RunId

app = typer.Typer(**PLAIN)


@app.command("list")
def list_runs(
    config: Config = CONFIG, limit: Annotated[int, typer.Option(min=1, max=100_000)] = 20, json: Json = False
) -> None:
    """List runs, those that wait for a person first."""
    from twiceshy.cli import history

    history.list_runs(config, limit, json)


@app.command()
def show(id: RunId, config: Config = CONFIG, json: Json = False) -> None:
    """Show one run, with its trials and decisions."""
    from twiceshy.cli import history

    history.show(config, id, json)


@app.command()
def logs(
    id: RunId,
    config: Config = CONFIG,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until it ends or waits for a person.")] = False,
) -> None:
    """Print what a run's steps and undos have printed."""
    from twiceshy.cli import run_output

    run_output.logs(config, id, follow=follow)


@app.command()
def report(
    config: Config = CONFIG,
    playbook: Annotated[str, typer.Option(metavar="NAME", help="Only this playbook's runs.")] = "",
    environment: Annotated[str, typer.Option(metavar="NAME", help="Only runs to this environment.")] = "",
    since: Annotated[str, typer.Option(metavar="DAY", help="A date, or a span such as 30d or 4w.")] = "",
    by: Annotated[str, typer.Option(metavar="day|week|month", help="By default, whichever fits.")] = "",
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    html: Annotated[bool, typer.Option("--html", help="Print a page with plots, which needs no server.")] = False,
) -> None:
    """Measure first-try success, takeovers, cost and lessons."""
    from twiceshy.cli import report

    report.report(config, playbook, environment, since, by, json=json, csv=csv, html=html)


@app.command("export")
def export_history(config: Config = CONFIG, json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print every outcome, trial and lesson as JSON Lines."""
    from twiceshy.cli import report

    report.export(config)
