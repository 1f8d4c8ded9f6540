"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import gc
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twiceshy.cli import review_commands
from twiceshy.cli.options import (
    CONFIG,
    PLAIN,
    Again,
    Config,
    Drain,
    Json,
    LessonId,
    LogFormat,
    Metrics,
    Note,
    Queues,
    RunId,
    Tickets,
)

if TYPE_CHECKING:
    from twiceshy_core.runs.records import Verb

app = typer.Typer(**PLAIN)
_lessons_app = typer.Typer(**PLAIN, help="Read and edit what has been learned.")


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
def plan(
    ticket: Annotated[Path, typer.Argument(help="A ticket file.")], config: Config = CONFIG, json: Json = False
) -> None:
    """Show a ticket's plan and its lessons. Changes nothing."""
    from twiceshy.cli import preview

    raise typer.Exit(preview.plan(config, ticket, json))


@app.command()
def run(tickets: Tickets, config: Config = CONFIG, again: Again = False, json: Json = False) -> None:
    """Deploy tickets, with a worker of its own.

    Exits 0 if all were deployed, 3 if one waits for a person, 2 on bad input, and otherwise 1.
    """
    from twiceshy.cli import running

    raise typer.Exit(running.run(config, tickets, again, json))


@app.command()
def submit(tickets: Tickets, config: Config = CONFIG, again: Again = False, json: Json = False) -> None:
    """Queue tickets for a worker, and return."""
    from twiceshy.cli import running

    raise typer.Exit(running.submit(config, tickets, again, json))


@app.command()
def promote(
    id: RunId,
    environment: str,
    config: Config = CONFIG,
    again: Again = False,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="The revision is meant to be older than the live one.")
    ] = False,
    json: Json = False,
) -> None:
    """File a ticket that passed for the next environment, as `run` does."""
    from twiceshy.cli import running

    raise typer.Exit(running.promote(config, id, environment, again, rollback, json))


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


@app.command()
def worker(
    config: Config = CONFIG,
    queues: Queues = None,
    drain: Drain = "10s",
    log_format: LogFormat = "text",
    metrics: Metrics = None,
) -> None:
    """Run a worker until it is stopped."""
    from twiceshy.cli.working import WorkerOptions, work

    raise typer.Exit(work(config, WorkerOptions(queues, drain, log_format, metrics)))


@app.command()
def serve(
    config: Config = CONFIG,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8080,
    queues: Queues = None,
    drain: Drain = "10s",
    log_format: LogFormat = "text",
    metrics: Metrics = None,
) -> None:
    """Run a worker, the API, webhooks and pages until stopped."""
    from twiceshy.cli.working import WorkerOptions, work
    from twiceshy.server.app import serve

    raise typer.Exit(
        work(config, WorkerOptions(queues, drain, log_format, metrics), lambda services: serve(services, host, port))
    )


@app.command("list")
def list_runs(
    config: Config = CONFIG, limit: Annotated[int, typer.Option(min=1, max=100_000)] = 20, json: Json = False
) -> None:
    """List runs, those that wait for a person first."""
    from twiceshy.cli import history

    history.list_runs(config, limit, json)


@app.command()
def show(id: RunId, config: Config = CONFIG, json: Json = False) -> None:
    """Show one run, with its trials and decisions."""
    from twiceshy.cli import history

    history.show(config, id, json)


@app.command()
def report(
    config: Config = CONFIG,
    playbook: Annotated[str, typer.Option(metavar="NAME", help="Only this playbook's runs.")] = "",
    environment: Annotated[str, typer.Option(metavar="NAME", help="Only runs to this environment.")] = "",
    since: Annotated[str, typer.Option(metavar="DAY", help="A date, or a span such as 30d or 4w.")] = "",
    by: Annotated[str, typer.Option(metavar="day|week|month", help="By default, whichever fits.")] = "",
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    html: Annotated[bool, typer.Option("--html", help="Print a page with plots, which needs no server.")] = False,
) -> None:
    """Measure first-try success, takeovers, cost and lessons."""
    from twiceshy.cli import report

    report.report(config, playbook, environment, since, by, json=json, csv=csv, html=html)


@app.command("export")
def export_history(config: Config = CONFIG, json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print every outcome, trial and lesson as JSON Lines."""
    from twiceshy.cli import report

    report.export(config)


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


def _decide(
    verb: "Verb", id: str, config: Path, note: str, json: bool, keep: bool = False, reverse: bool = False
) -> None:
    from twiceshy.cli import running

    raise typer.Exit(running.decide(config, id, verb, note, keep, json, reverse))


def _add_decision(verb: "Verb", help: str) -> None:
    @app.command(verb, help=help)
    def command(id: RunId, config: Config = CONFIG, note: Note = "", json: Json = False) -> None:
        _decide(verb, id, config, note, json)


_add_decision("takeover", "Stop a run between steps. Nothing is undone.")
_add_decision("resume", "Let a waiting run look again and try again.")
_add_decision("approve", "Run the plan that waits for approval, once.")
_add_decision("resolve", "Smoke-test a fix made by hand, and close the run.")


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


app.add_typer(_lessons_app, name="lessons")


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
    """Make a lesson bind again."""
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


app.add_typer(review_commands.app)


def main() -> None:
    gc.set_threshold(50_000)  # by default, collecting takes a fifth of the time of the imports
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an arrow must not fail a deployment's report in an ASCII locale
    try:
        app(prog_name="twiceshy")
    except Exception as error:
        from twiceshy.cli.errors import explain

        sys.exit(explain(error))
