"""The command line, put together from the files in `commands/`."""

import atexit
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from twiceshy.cli.options import PLAIN

_FILES = (  # in the order of `--help`
    "setup",
    "tickets",
    "status",
    "history",
    "decisions",
    "locks",
    "workers",
    "lessons",
    "known",
    "reviews",
)

app = typer.Typer(**PLAIN)
for _name in _FILES:
    app.add_typer(import_module(f"twiceshy.cli.commands.{_name}").app)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"twiceshy {version('twiceshy')}")
        raise typer.Exit


@app.callback()
def _twiceshy(
    _: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """A deployment agent that never makes the same mistake twice. Start with `twiceshy demo`."""


def main() -> None:
    gc.set_threshold(1_000_000)  # by default, collecting takes a fifth of the time of the imports
    atexit.register(gc.freeze)  # and as long again on the way out
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an arrow must not fail a deployment's report in an ASCII locale
    try:
        app(prog_name="twiceshy")
    except Exception as error:
        from twiceshy.cli.errors import explain

        sys.exit(explain(error))
