"""`deploy`, which makes a ticket of its arguments."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from twiceshy.api.deploying import check_ticket
from twiceshy.cli import running
from twiceshy.cli.backend import open_backend
from twiceshy_core.config import documents
from twiceshy_core.model import InputError
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.text.quoting import quoted


def deploy(config: Path, id: str, flags: Sequence[str], again: bool, json: bool, **fields: object) -> int:
    # The id is made here and not on the server, so that a request which is sent twice is for one ticket.
    id = id.strip() or f"deploy-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(4)}"
    ticket = documents.validated({"id": id, "flags": _flags(flags), **fields}, Ticket)
    backend = open_backend(config)
    return running.run_tickets(backend, [backend.call(check_ticket(ticket))], again, json)


def _flags(given: Sequence[str]) -> dict[str, str]:
    flags: dict[str, str] = {}
    for key, equals, value in (each.partition("=") for each in given):
        if key.strip() in flags:
            raise InputError(f"--flag: {quoted(key)} is given twice")
        flags[key.strip()] = value.strip() if equals else "on"
    return flags
