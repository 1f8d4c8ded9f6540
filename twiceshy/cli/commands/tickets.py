"""The commands that file tickets."""

from pathlib import Path
from typing import Annotated

import typer

from twiceshy.cli.options import (
    CONFIG,
    PLAIN,
    Again,
    Config,
    Hotfix,
    Json,
    RunId,
    Tickets,
)

_Rollback = Annotated[bool, typer.Option("--rollback", help="The revision is meant to be older than the live one.")]

app = typer.Typer(**PLAIN)


@app.command()
def plan(
    ticket: Annotated[Path, typer.Argument(help="A ticket file.")], config: Config = CONFIG, json: Json = False
) -> None:
    """Show a ticket's plan and its lessons. Changes nothing."""
    from twiceshy.cli import preview

    preview.plan(config, ticket, json)


@app.command()
def rehearse(
    ticket: Annotated[Path, typer.Argument(help="A ticket file.")], config: Config = CONFIG, json: Json = False
) -> None:
    """Try a ticket's plan once, on a copy. Changes nothing else.

    Exits 0 if it passed or there was nothing to rehearse, 2 on bad input, and otherwise 1.
    """
    from twiceshy.cli import rehearsing

    raise typer.Exit(rehearsing.rehearse(config, ticket, json))


@app.command()
def deploy(
    playbook: str,
    environment: str,
    revision: str,
    id: Annotated[str, typer.Option("--id", metavar="ID", help="The ticket's id. By default, a new one.")] = "",
    flag: Annotated[
        list[str] | None, typer.Option(metavar="KEY[=on|off]", help="A flag to set. May be repeated.")
    ] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="May be repeated.")] = None,
    description: Annotated[str, typer.Option(metavar="TEXT", help="What the change is.")] = "",
    rollback: _Rollback = False,
    hotfix: Hotfix = False,
    config: Config = CONFIG,
    again: Again = False,
    json: Json = False,
) -> None:
    """Deploy a revision, as `run` does, with no ticket file."""
    from twiceshy.cli.deploy import deploy

    what = {"playbook": playbook, "environment": environment, "revision": revision}
    about = {"labels": label, "description": description, "rollback": rollback, "hotfix": hotfix}
    raise typer.Exit(deploy(config, id, flag or [], again, json, **what, **about))


@app.command()
def run(
    tickets: Tickets, config: Config = CONFIG, again: Again = False, hotfix: Hotfix = False, json: Json = False
) -> None:
    """Deploy tickets, with a worker of its own.

    Exits 0 if all were deployed, 3 if one waits for a person, 2 on bad input, and otherwise 1.
    """
    from twiceshy.cli import running

    raise typer.Exit(running.run(config, tickets, again, json, hotfix))


@app.command()
def submit(
    tickets: Tickets, config: Config = CONFIG, again: Again = False, hotfix: Hotfix = False, json: Json = False
) -> None:
    """Queue tickets for a worker, and return."""
    from twiceshy.cli import running

    raise typer.Exit(running.submit(config, tickets, again, json, hotfix))


@app.command()
def promote(
    id: RunId,
    environment: str,
    config: Config = CONFIG,
    again: Again = False,
    rollback: _Rollback = False,
    hotfix: Hotfix = False,
    json: Json = False,
) -> None:
    """File a ticket that passed for the next environment, as `run` does."""
    from twiceshy.cli import running

    raise typer.Exit(running.promote(config, id, environment, again, rollback, json, hotfix))
