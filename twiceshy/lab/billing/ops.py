"""The billing team's own deployment script. It knows nothing of twiceshy."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple


class _Migration(NamedTuple):
    up: str
    down: str
    needs_flag: str | None = None
    drops: str | None = None


_SCHEMA = """
CREATE TABLE invoices (name TEXT, total REAL);
INSERT INTO invoices VALUES ('first customer', 12.5), ('second customer', 80);
CREATE TABLE flags (key TEXT PRIMARY KEY, enabled INTEGER);
INSERT INTO flags VALUES ('invoices_v2', 0), ('tax_lines', 0), ('due_dates', 0), ('currencies', 0), ('discounts', 0);
"""
_MIGRATIONS = [
    _Migration(
        "ALTER TABLE invoices ADD total_cents INTEGER; UPDATE invoices SET total_cents = total * 100",
        "ALTER TABLE invoices DROP total_cents",
        needs_flag="invoices_v2",
    ),
    _Migration("ALTER TABLE invoices ADD tax_cents INTEGER", "ALTER TABLE invoices DROP tax_cents", "tax_lines"),
    _Migration("ALTER TABLE invoices ADD due TEXT", "ALTER TABLE invoices DROP due", "due_dates"),
    _Migration("ALTER TABLE invoices ADD currency TEXT", "ALTER TABLE invoices DROP currency", "currencies"),
    _Migration("ALTER TABLE invoices ADD discount INTEGER", "ALTER TABLE invoices DROP discount", "discounts"),
    _Migration(
        "ALTER TABLE invoices RENAME name TO full_name", "ALTER TABLE invoices RENAME full_name TO name", drops="name"
    ),
]


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, revision: str) -> None:
    wanted = int(revision.removeprefix("1."))
    while (version := _version(database)) > wanted:
        database.executescript(f"BEGIN; {_MIGRATIONS[version - 1].down}; PRAGMA user_version = {version - 1}; COMMIT")
    while (version := _version(database)) < wanted:
        up, _, flag, drops = _MIGRATIONS[version]
        if flag and not database.execute("SELECT enabled FROM flags WHERE key = ?", [flag]).fetchone()[0]:
            sys.exit(f"error: refusing to backfill invoices while the flag {flag} is off")
        if drops and (live := Path("revision").read_text()) != revision:
            sys.exit(f"error: cannot drop column {drops}: the running revision {live} still reads it")
        if drops and "full_name" in (row[1] for row in database.execute("PRAGMA table_info(invoices)")):
            up = f"ALTER TABLE invoices DROP {drops}"
        database.executescript(f"BEGIN; {up}; PRAGMA user_version = {version + 1}; COMMIT")


def _deploy(revision: str) -> None:
    port = Path("..", f"{Path.cwd().name}.port").read_text()
    command = [sys.executable, "-IS", str(Path(__file__).with_name("service.py")), revision, port]
    log = Path("service.log")
    with log.open("w") as output:
        service = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    while "is serving" not in log.read_text():
        if service.poll() is not None:
            sys.exit(f"error: revision {revision} did not start: {log.read_text().splitlines()[-1]}")
        time.sleep(0.02)


def _main(database: sqlite3.Connection) -> None:
    match sys.argv[2:]:
        case ["create"]:
            database.executescript(_SCHEMA)
        case ["create-from", place]:
            with closing(sqlite3.connect(f"../{place}/billing.db")) as source:
                source.backup(database)
            _deploy(Path("..", place, "revision").read_text())
        case ["migrate", revision]:
            _migrate(database, revision)
        case ["schema"]:
            print(f"1.{_version(database)}")
        case ["deploy", revision]:
            _deploy(revision)
        case ["add-full-name"]:
            database.executescript("ALTER TABLE invoices ADD full_name TEXT; UPDATE invoices SET full_name = name")
            print("invoices now has both name and full_name")
        case ["vacuum"]:
            database.execute("VACUUM")
        case _:
            sys.exit(
                "usage: ops PLACE create|create-from PLACE|migrate REVISION|schema|deploy REVISION|add-full-name|vacuum"
            )


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    with closing(sqlite3.connect("billing.db")) as connection:
        _main(connection)
