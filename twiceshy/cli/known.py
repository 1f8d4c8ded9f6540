"""`known list|clear`."""

from pathlib import Path

from twiceshy.api import known
from twiceshy.api.known import ListedEntry
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows


def list_known(config: Path, playbook: str | None, cleared: bool, json: bool) -> None:
    found = open_backend(config).every(known.list_known(playbook, cleared))
    if json:
        print_json([each.model_dump(mode="json") for each in found])
    elif found:
        rows = [(e.id, e.playbook, _subject(e), f"{e.detail}\n{e.cleared}" if e.cleared else e.detail) for e in found]
        print_rows(console(), *rows, header=("ID", "PLAYBOOK", "KNOWN", "WHAT HAPPENED"))
    else:
        print("Nothing has been cleared." if cleared else "No revision is known bad, and no failure is known.")


def clear(config: Path, id: str, note: str, json: bool) -> None:
    entry = open_backend(config).call(known.clear_known(id, note))
    if json:
        return print_json(entry.model_dump(mode="json"))
    screen = console()
    screen.print(f"The {_subject(entry)} of {entry.ticket} was {entry.cleared}")
    return screen.print("It holds up no later ticket. One that already waits goes on after `twiceshy resume`.")


def _subject(entry: ListedEntry) -> str:
    return f"bad revision {entry.revision}" if entry.kind == "bad_revision" else "failure"
