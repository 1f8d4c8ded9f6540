"""The commands for locks."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, Note

app = typer.Typer(**PLAIN)


@app.command()
def lock(
    playbook: str,
    environment: str,
    note: Note,
    until: Annotated[
        str | None, typer.Option(help="A duration, such as 2h, or a time. By default, until unlocked.")
    ] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Keep runs from changing an environment."""
    from twiceshy.cli import locking

    raise typer.Exit(locking.lock(config, playbook, environment, note, until, json))


@app.command()
def unlock(playbook: str, environment: str, config: Config = CONFIG, json: Json = False) -> None:
    """Let the runs that wait for a locked environment go on."""
    from twiceshy.cli import locking

    raise typer.Exit(locking.unlock(config, playbook, environment, json))
