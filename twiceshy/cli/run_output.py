"""`logs`: what a run's commands printed. It reads only the store, so it works while Temporal is down."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

import typer

from twiceshy.api.output import read_output
from twiceshy.cli.backend import open_backend
from twiceshy_core.runs.output import Passage, Transcript, as_text
from twiceshy_core.text.output import clean

_PAUSE = 0.25  # seconds
_LAST_LINES = 0.75  # seconds for those that a worker on another machine has yet to send


def logs(config: Path, name: str, *, follow: bool) -> None:
    backend = open_backend(config, forgiving=True)
    transcript = Transcript()
    output = backend.call(read_output(name))
    if output.missing:
        _print([Passage(kind="note", text=output.missing)])
    elif not (output.pieces or (follow and output.goes_on)):
        _print([Passage(kind="note", text="No step has run a command.")])
    went_on = False
    while True:
        _print(transcript.of(output.pieces))
        if not output.more:
            if not (follow and (output.goes_on or went_on)):
                break
            went_on = output.goes_on
            time.sleep(_PAUSE if went_on else _LAST_LINES)
        output = backend.call(read_output(output.workflow_id, output.cursor))
    print(clean(output.standing), file=sys.stderr)


def _print(passages: Iterable[Passage]) -> None:
    for passage in passages:
        style = {"heading": {"bold": True}, "note": {"dim": True}}.get(passage.kind)
        text = clean(as_text(passage))
        typer.echo(typer.style(text.rstrip("\n"), **style) + "\n" if style else text, nl=False)
