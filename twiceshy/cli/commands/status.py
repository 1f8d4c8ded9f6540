"""The commands that say what is live, and go back."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, Note

app = typer.Typer(**PLAIN)


@app.command()
def status(
    playbook: Annotated[str | None, typer.Argument(help="Only this playbook's environments.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Read each `current` now, and name any drift.")] = False,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Show what is live, queued and locked in each environment.

    With --check, it exits 1 if anything has drifted or cannot be read.
    """
    from twiceshy.cli import status

    raise typer.Exit(status.status(config, playbook, check, json))


@app.command()
def rollback(
    playbook: str,
    environment: str,
    to: Annotated[str | None, typer.Option(metavar="REVISION", help="By default, the last good one.")] = None,
    note: Note = "",
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Deploy the last good revision, ahead of the queue.

    It leaves the schema alone. The exit codes are those of `run`.
    """
    from twiceshy.cli import running

    raise typer.Exit(running.roll_back(config, playbook, environment, to, note, json))
