"""The commands for known bad revisions and known failures."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, Note

app = typer.Typer(**PLAIN)
_known_app = typer.Typer(**PLAIN, help="Read and clear known bad revisions and known failures.")
app.add_typer(_known_app, name="known")


@_known_app.command("list")
def list_known(
    playbook: Annotated[str | None, typer.Argument(help="Only this playbook's.")] = None,
    cleared: Annotated[bool, typer.Option("--cleared", help="Those that people have cleared, and who did.")] = False,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """List the revisions that wait for approval, and the failures that go straight to a person."""
    from twiceshy.cli import known

    known.list_known(config, playbook, cleared, json)


@_known_app.command()
def clear(
    id: Annotated[str, typer.Argument(metavar="ID", help="An id from `known list`, or the start of it.")],
    config: Config = CONFIG,
    note: Note = "",
    json: Json = False,
) -> None:
    """Stop one from holding up later tickets."""
    from twiceshy.cli import known

    known.clear(config, id, note, json)
