"""A service whose commands are instant, under as many playbooks as a benchmark needs."""

import asyncio
import json
from contextlib import asynccontextmanager
from itertools import count

from tests.twiceshy_core.review.history import CONFIG
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace

_BODY = b'{"ready": true}'
_numbers = count(1)


@asynccontextmanager
async def serving():
    """Its one answer does for the health check and for the flags."""

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(_BODY), _BODY))
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def workspace(folder, url, **options):
    write_config(folder, url, **options)
    return Workspace(folder / "twiceshy.yaml", folder / ".twiceshy")


def write_config(folder, url, playbooks=1, environments=1, **changes):
    """`billing` is the playbook of the seeded history too."""
    step = {"run": ["true", "{revision}"], "current": ["echo", "0"], "undo": ["true", "{previous}"]}
    playbook = CONFIG["playbooks"]["billing"] | {
        "environments": {_named("staging", number): {"url": url} for number in range(environments)},
        "migrate": step,
        "facts": {},
        "smoke": {"samples": 0, "checks": [{"get": "/healthz"}]},
    }
    folder.mkdir(exist_ok=True)
    names = [_named("billing", number) for number in range(playbooks)]
    config = CONFIG | {
        "trials": {"max": 1},
        "playbooks": {name: playbook | {"deploy": _deploy(folder / f"live-{name}")} | changes for name in names},
    }
    (folder / "twiceshy.yaml").write_text(json.dumps(config))


def ticket(playbook=0, environment=0):
    number = next(_numbers)
    where = {"playbook": _named("billing", playbook), "environment": _named("staging", environment)}
    return Ticket(id=f"SPEED-{number}", revision=f"2.{number}", flags={"ready": True}, **where)


def _deploy(link):
    """Its `current` must move, or the smoke test would not call the revision deployed."""
    if not link.is_symlink():
        link.symlink_to("0")
    return {
        "run": ["ln", "-sfn", "{revision}", link.name],
        "current": ["readlink", link.name],
        "undo": ["ln", "-sfn", "{previous}", link.name],
    }


def _named(name, number):
    return f"{name}{number or ''}"
