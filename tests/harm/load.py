"""The visitors. They arrive at a fixed rate whatever the service does, never try again, and record what they got."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import count

from tests.harm.hosts import Hosts
from tests.harm.judge import Request

RATE = 24
PATIENCE = 3
"""Seconds after which a visitor gives up."""


@contextmanager
def load(hosts: Hosts) -> Iterator[list[Request]]:
    """The record grows as answers come, and is complete afterwards."""
    record: list[Request] = []
    over = threading.Event()

    def arrive() -> None:
        chance = random.Random(1)
        start = time.monotonic()
        for number in count():
            if over.wait(start + number / RATE - time.monotonic()):
                return
            text = f"write-{number}" if chance.random() < 1 / 3 else ""
            visit = visitors.submit(_visit, hosts, text, french=chance.random() < 1 / 2)
            visit.add_done_callback(lambda done: record.append(done.result()))

    with ThreadPoolExecutor(RATE * PATIENCE * 2) as visitors:
        arrivals = visitors.submit(arrive)
        try:
            yield record
        finally:
            over.set()
            arrivals.result()


def _visit(hosts: Hosts, text: str, french: bool) -> Request:
    """Writes the text, or reads if there is none."""
    app = hosts.app
    at = time.time()
    headers = hosts.headers | {"Authorization": f"Bearer {hosts.token}", "Accept-Language": "fr" if french else "en"}
    with closing(HTTPConnection("127.0.0.1", hosts.servers.ports["balancer"], timeout=PATIENCE)) as connection:
        try:
            if text:
                connection.request("POST", app.write, hosts.body(text, french), headers)
            else:
                connection.request("GET", app.read, headers=headers)
            answer = connection.getresponse()
            answer.read()
        except (OSError, HTTPException):
            return Request(at, failed=True)
    failed = answer.status != (app.written if text else 200)
    kinds = [next(iter(app.rows)), *answer.headers.get_all("X-Also-Saved", [])] if text and not failed else []
    origin = (answer.getheader("X-Host", ""), answer.getheader("X-Revision", ""))
    return Request(at, failed, answer.status, *origin, acknowledged=tuple((kind, text) for kind in kinds))
