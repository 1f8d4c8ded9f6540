"""The commands for lessons."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Json, LessonId, Note

app = typer.Typer(**PLAIN)
_lessons_app = typer.Typer(**PLAIN, help="Read and edit what has been learned.")
app.add_typer(_lessons_app, name="lessons")


@app.command()
def teach(
    playbook: str,
    text: Annotated[str, typer.Argument(help="What to do next time, in your own words.")],
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Add a lesson, and make a rule of it if one fits."""
    from twiceshy.cli import lessons

    lessons.teach(config, playbook, text, json)


@_lessons_app.command("list")
def list_lessons(
    playbook: Annotated[str | None, typer.Argument(help="Only this playbook's.")] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """List lessons."""
    from twiceshy.cli import lessons

    lessons.list_lessons(config, playbook, json)


@_lessons_app.command("show")
def show_lesson(id: LessonId, config: Config = CONFIG, json: Json = False) -> None:
    """Show a lesson and its history."""
    from twiceshy.cli import lessons

    lessons.show(config, id, json)


@_lessons_app.command()
def add(
    playbook: str,
    text: Annotated[str, typer.Argument(help="The lesson, in words.")],
    rule: Annotated[str | None, typer.Option(help="Such as 'flags before migrate' or 'boot_timeout >= 60'.")] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Add a lesson. With --rule it binds every later plan."""
    from twiceshy.cli import lessons

    lessons.add(config, playbook, text, rule, json)


@_lessons_app.command()
def retire(id: LessonId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Stop a lesson from binding."""
    from twiceshy.cli import lessons

    lessons.retire(config, id, note, json)


@_lessons_app.command()
def restore(id: LessonId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
    """Take back a retirement, or vouch for an unproven lesson."""
    from twiceshy.cli import lessons

    lessons.restore(config, id, note, json)


@_lessons_app.command()
def export(
    playbook: str,
    version: Annotated[int | None, typer.Option(help="As it was at this version.")] = None,
    since: Annotated[int | None, typer.Option(help="Print a diff from this version.")] = None,
    config: Config = CONFIG,
    json: Json = False,
) -> None:
    """Print a playbook's addendum: its standing lessons, in Markdown."""
    from twiceshy.cli import lessons

    lessons.export(config, playbook, version, since, json)
