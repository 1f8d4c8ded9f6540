"""The commands that run until they are stopped."""

from typing import Annotated

import typer

from twiceshy.cli.options import CONFIG, PLAIN, Config, Drain, LogFormat, Metrics, Queues

app = typer.Typer(**PLAIN)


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
