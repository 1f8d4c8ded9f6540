"""The commands for reviews and proposals."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, Note, RunId

_ProposalId = Annotated[str, typer.Argument(metavar="PROPOSAL", help="A proposal's id, or the start of it.")]

app = typer.Typer(**PLAIN)
_reviews_app = typer.Typer(**PLAIN, help="Read past reviews, and change how they run.")
_proposals_app = typer.Typer(**PLAIN, help="Decide on what reviews have proposed.")
_skills_app = typer.Typer(**PLAIN, help="Read the skills, runbook fixes and instructions that have been applied.")
app.add_typer(_reviews_app, name="reviews")
app.add_typer(_proposals_app, name="proposals")
app.add_typer(_skills_app, name="skills")


@app.command()
def review(
    config: Config = CONFIG,
    force: Annotated[bool, typer.Option("--force", help="Run it even with too few new runs.")] = False,
    json: Json = False,
) -> None:
    """Study recent runs now, and propose improvements."""
    from twiceshy.cli import reviews

    raise typer.Exit(reviews.run(config, force, json))


@app.command()
def incident(id: RunId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Mark a deployment that passed as broken after all."""
    from twiceshy.cli import reviews

    reviews.incident(config, id, note, json)


@_reviews_app.command("list")
def list_reviews(
    config: Config = CONFIG, limit: Annotated[int, typer.Option(min=1, max=10_000)] = 20, json: Json = False
) -> None:
    """List reviews, the newest first."""
    from twiceshy.cli import reviews

    reviews.list_reviews(config, limit, json)


@_reviews_app.command("show")
def show_review(
    id: Annotated[str | None, typer.Argument(metavar="[REVIEW]", help="By default the latest.")] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Show what a review found, and what it rejected."""
    from twiceshy.cli import reviews

    reviews.show(config, id, json)


@_reviews_app.command()
def settings(
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Such as enabled=false.")
    ] = None,
    reset: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Go back to the config's value.")] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Show the settings, or change them without editing the config."""
    from twiceshy.cli import reviews

    reviews.settings(config, changes or [], reset or [], json)


@_proposals_app.command("list")
def list_proposals(
    config: Config = CONFIG,
    status: Annotated[str | None, typer.Option(help="Such as pending.")] = None,
    json: Json = False,
) -> None:
    """List proposals, the newest first."""
    from twiceshy.cli import proposals

    proposals.list_proposals(config, status, json)


@_proposals_app.command("show")
def show_proposal(id: _ProposalId, config: Config = CONFIG, json: Json = False) -> None:
    """Show a proposal's change, evidence and backtest."""
    from twiceshy.cli import proposals

    proposals.show(config, id, json)


@_proposals_app.command()
def apply(id: _ProposalId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Make a proposal's change."""
    from twiceshy.cli import proposals

    proposals.change(config, id, "applied", note, json)


@_proposals_app.command()
def dismiss(id: _ProposalId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Turn a proposal down."""
    from twiceshy.cli import proposals

    proposals.dismiss(config, id, note, json)


@_proposals_app.command()
def revert(id: _ProposalId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Take an applied proposal's change back."""
    from twiceshy.cli import proposals

    proposals.change(config, id, "reverted", note, json)


@_skills_app.command("list")
def list_skills(config: Config = CONFIG, json: Json = False) -> None:
    """List the latest version of each."""
    from twiceshy.cli import skills

    skills.list_skills(config, json)


@_skills_app.command("show")
def show_skill(name: str, config: Config = CONFIG, json: Json = False) -> None:
    """Show every version of one."""
    from twiceshy.cli import skills

    skills.show(config, name, json)
