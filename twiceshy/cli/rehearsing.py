"""`rehearse`."""

from pathlib import Path

from rich.text import Text

from twiceshy.api import rehearsing
from twiceshy.api.rehearsing import RehearsalView
from twiceshy.cli import running
from twiceshy.cli.backend import Session, open_backend
from twiceshy.cli.output import console, print_json, print_rows, say
from twiceshy.cli.progress import Progress


def rehearse(config: Path, path: Path, json: bool) -> int:
    backend = open_backend(config)
    [ticket] = running.load(backend, [path])

    async def body(session: Session) -> RehearsalView:
        started = await session.call(rehearsing.start_rehearsal(ticket))
        say(started.warning or f"Rehearsing {ticket.id} on a copy of {ticket.environment}.")
        async with session.working():
            while not (ended := await session.call(rehearsing.follow_rehearsal(started.id))):
                pass
            await session.finish(Progress(console(stderr=True)))
        return ended

    ended = backend.in_session(body)
    screen = console(stderr=json)
    screen.print(ended.title, style=f"bold {'green' if ended.passed else 'red'}")
    print_rows(screen, *((Text(label, "dim"), text) for label, text in ended.facts), indent=2)
    for title, text in ended.last_words:
        screen.print(f"\n{title}", style="bold")
        screen.print(text, soft_wrap=True)
    if json:
        print_json(ended.data)
    return 0 if ended.passed else 1
