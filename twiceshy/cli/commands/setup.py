"""The commands for trying twiceshy and setting it up."""

from pathlib import Path
from typing import Annotated

import typer

from twiceshy.cli.options import (
    CONFIG,
    PLAIN,
    Config,
    Json,
)

app = typer.Typer(**PLAIN)


@app.command()
def demo(
    claude: Annotated[bool, typer.Option("--claude", help="Use Claude, at the cost of ANTHROPIC_API_KEY.")] = False,
    config: Annotated[Path | None, typer.Option("--config", hidden=True)] = None,
) -> None:
    """Watch six tickets deploy a small service, and a review."""
    from twiceshy.cli import demo

    raise typer.Exit(demo.demo(claude))


@app.command()
def init(config: Config = CONFIG) -> None:
    """Write a commented config, its schema and a ticket."""
    from twiceshy.cli import starter

    starter.init(config)


@app.command()
def doctor(config: Config = CONFIG, json: Json = False) -> None:
    """Check the config, commands, Temporal, Slack and model."""
    from twiceshy.cli import doctor

    raise typer.Exit(doctor.doctor(config, json))


@app.command()
def bench(
    playbooks: Annotated[list[str] | None, typer.Argument(metavar="PLAYBOOK", help="Only these.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A few playbooks, in under 3 minutes.")] = False,
    arm: Annotated[list[int] | None, typer.Option(metavar="1-6", help="Only this arm. May be repeated.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the tickets' names and order.")] = 1,
    brain: Annotated[str, typer.Option(metavar="rules|claude", help="Claude's likely cost is shown first.")] = "rules",
    yes: Annotated[bool, typer.Option("--yes", help="Accept that cost without being asked.")] = False,
    json: Json = False,
    config: Annotated[Path | None, typer.Option("--config", hidden=True)] = None,
) -> None:
    """Measure how well it learns, on staged services.

    The arms: 1 the runbook, 2 a careful script, 3 plain retries, 4 no lasting memory, 5 twiceshy, 6 a wrong lesson.
    """
    from twiceshy.cli import bench

    raise typer.Exit(bench.bench(playbooks or [], arm or [], quick, seed, brain, yes, json))
