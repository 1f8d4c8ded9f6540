"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

PLAIN: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None, "pretty_exceptions_enable": False}

Config = Annotated[Path, typer.Option("--config", envvar="TWICESHY_CONFIG", metavar="FILE", help="The config file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Tickets = Annotated[list[Path], typer.Argument(metavar="TICKET...", help="Ticket files, in YAML or JSON.")]
Again = Annotated[bool, typer.Option("--again", help="Start another run of a ticket whose run has ended.")]
Hotfix = Annotated[
    bool, typer.Option("--hotfix", help="Go ahead of the queue, and take over from a failed run that was rolled back.")
]
RunId = Annotated[str, typer.Argument(metavar="ID", help="A ticket's id, or a workflow id.")]
LessonId = Annotated[str, typer.Argument(metavar="LESSON", help="A lesson's id, or the start of it.")]
Note = Annotated[str, typer.Option("--note", help="Why. It is kept on record.")]
Queues = Annotated[
    list[str] | None, typer.Option("--task-queue", metavar="NAME", help="Serve this, not `twiceshy`. May be repeated.")
]
Drain = Annotated[str, typer.Option(metavar="DURATION", help="How long a stopping worker waits for running commands.")]
LogFormat = Annotated[str, typer.Option(metavar="text|json", help="The format of the log, on stderr.")]
Metrics = Annotated[str | None, typer.Option(metavar="IP:PORT", help="Serve Prometheus metrics there.")]
CONFIG = Path("twiceshy.yaml")
