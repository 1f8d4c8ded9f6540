"""A shop that takes orders, and counts its requests and errors for Prometheus."""

import os
import random
from pathlib import Path

REVISION = Path("REVISION").read_text().strip()
FAILING_SHARE = 0.0
# All of a host's workers and releases share a counter, which is the size of a file.
COUNTERS = {name: Path.home() / f"{name}.count" for name in ("requests", "errors")}


def count(name, amount):
    with COUNTERS[name].open("ab") as counter:
        counter.write(b"." * amount)
        return counter.tell()


def answer(path):
    if path == "/healthz":
        return "200 OK", REVISION
    if path == "/metrics":
        return "200 OK", "".join(f"shop_{name}_total {count(name, 0)}\n" for name in COUNTERS)
    count("requests", 1)
    if random.random() < FAILING_SHARE:
        count("errors", 1)
        return "500 Internal Server Error", "The order was lost."
    return "200 OK", "The order was taken."


def application(request, start_response):
    status, body = answer(request["PATH_INFO"])
    headers = {"Content-Type": "text/plain; version=0.0.4", "Revision": REVISION, "Served-By": os.environ["NAME"]}
    start_response(status, [*headers.items(), ("Content-Length", str(len(body)))])
    return [body.encode()]
