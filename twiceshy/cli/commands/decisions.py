"""The five decisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twiceshy.cli.options import (
    CONFIG,
    PLAIN,
    Config,
    Json,
    Note,
    RunId,
)

if TYPE_CHECKING:
    from twiceshy_core.runs.records import Verb

app = typer.Typer(**PLAIN)
_Override = Annotated[
    bool, typer.Option("--override", help="In an emergency, do without a second person. --note gives the reason.")
]


def _decide(
    verb: "Verb",
    id: str,
    config: Path,
    note: str,
    json: bool,
    keep: bool = False,
    reverse: bool = False,
    override: bool = False,
) -> None:
    from twiceshy.cli import running

    raise typer.Exit(running.decide(config, id, verb, note, keep, json, reverse, override))


def _add_decision(verb: "Verb", help: str) -> None:
    @app.command(verb, help=help)
    def command(id: RunId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
        _decide(verb, id, config, note, json)


def _add_guarded_decision(verb: "Verb", help: str) -> None:
    @app.command(verb, help=help)
    def command(
        id: RunId, config: Config = CONFIG, note: Note = "", override: _Override = False, json: Json = False
    ) -> None:
        _decide(verb, id, config, note, json, override=override)


_add_decision("takeover", "Stop a run between steps. Nothing is undone.")
_add_decision("resume", "Let a waiting run look again and try again.")
_add_guarded_decision("approve", "Run the plan that waits for approval, once.")
_add_guarded_decision("resolve", "Smoke-test a fix made by hand, and close the run.")


@app.command()
def abort(
    id: RunId,
    config: Config = CONFIG,
    note: Note = "",
    keep: Annotated[bool, typer.Option("--keep", help="Leave the changes in place.")] = False,
    json: Json = False,
    reverse: Annotated[
        bool, typer.Option("--reverse", help="Also take back a preset's migrations. That can destroy data.")
    ] = False,
) -> None:
    """Undo a run's open trial and free its environment."""
    _decide("abort", id, config, note, json, keep, reverse)
