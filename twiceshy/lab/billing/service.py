"""A tiny billing service for the demo: `service.py REVISION PORT`, run in the folder that holds its database."""

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

# What each revision's code reads.
_QUERIES = {
    "1.0": "SELECT name, total FROM invoices",
    "1.1": "SELECT name, total_cents FROM invoices",
    "1.2": "SELECT name, total_cents, tax_cents FROM invoices",
    "1.3": "SELECT name, total_cents, tax_cents, due FROM invoices",
    "1.4": "SELECT name, total_cents, tax_cents, due, currency FROM invoices",
    "1.5": "SELECT name, total_cents, tax_cents, due, currency, discount FROM invoices",
    "1.6": "SELECT full_name, total_cents, tax_cents, due, currency, discount FROM invoices",
}


def _sql(statement: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect("billing.db")) as database, database:
        return database.execute(statement, values).fetchall()


class _BillingHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        revision = sys.argv[1]
        if self.path == "/admin/flags":
            return self._answer(200, {key: bool(on) for key, on in _sql("SELECT key, enabled FROM flags")})
        if self.path != "/healthz":
            return self._answer(404, {"error": "not found"})
        try:
            return self._answer(200, {"revision": revision, "invoices": len(_sql(_QUERIES[revision]))})
        except sqlite3.Error as error:
            return self._answer(500, {"error": str(error)})

    def do_PUT(self) -> None:
        enabled = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["enabled"]
        _sql("UPDATE flags SET enabled = ? WHERE key = ?", enabled, self.path.removeprefix("/admin/flags/"))
        self._answer(200, {"enabled": enabled})

    def _answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _serve(revision: str, port: str) -> None:
    _sql(_QUERIES[revision])  # refuse to start on a schema that this code cannot read
    owner = Path("service.pid").absolute()
    me = str(os.getpid())
    owner.write_text(me)
    while owner.exists() and owner.read_text() == me:  # a newer process, or the end of the demo, stops this one
        try:
            server = HTTPServer(("127.0.0.1", int(port)), _BillingHandler)
        except OSError:  # the old process has yet to let go of the port
            time.sleep(0.02)
            continue
        server.timeout = 0.05
        Path("revision").write_text(revision)
        print(f"revision {revision} is serving", flush=True)
        while owner.exists() and owner.read_text() == me:
            server.handle_request()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
