"""The commands for reviews and proposals."""

import typer

from twiceshy.cli.options import PLAIN

app = typer.Typer(**PLAIN)
