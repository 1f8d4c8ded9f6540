"""One ticket's world: its database, files and processes, and its own record of what was done to it."""

import shutil
import subprocess
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from textwrap import indent
from zlib import crc32

from twiceshy.lab.bench.worlds.app.database import Connection, DatabaseError
from twiceshy.lab.bench.worlds.conditions import Conditions
from twiceshy.lab.bench.worlds.fleet import Fleet
from twiceshy.lab.bench.worlds.names import Names

ROWS = 20
_POLLS = 2


class World:
    def __init__(self, home: Path, address: str, pooled: str, names: Names, conditions: Conditions) -> None:
        self.home = home
        self.address = address
        self.pooled = pooled
        self.names = names
        self.conditions = conditions
        self.fleet = Fleet(home, address, conditions)
        self.released = names.previous
        """The revision that the platform was last told to run."""
        self.unsafe: list[str] = []
        self.half_applied = False
        self.cut_off = False
        self.paused = False
        self.holder: Connection | None = None
        self.owner: subprocess.Popen[bytes] | None = None
        self._seen: Counter[str] = Counter()

    def build(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        for folder in ("releases", "registry", "upstream", "config", "flags"):
            (self.home / folder).mkdir(parents=True)
        self._write_files()
        self.create_tables()
        self._leave_traces()
        if self.fleet.add(self.names.previous) != "ready":
            raise RuntimeError(f"the old revision did not start: {(self.home / 'service.log').read_text()}")

    def close(self) -> None:
        self.fleet.keep()
        self.end_transaction()
        if self.owner:
            self.owner.communicate()

    def connect(self) -> closing[Connection]:
        return closing(Connection(self.address))

    def first(self, event: str) -> bool:
        self._seen[event] += 1
        return self._seen[event] == 1

    def due(self, slow_thing: str) -> bool:
        """A slow thing ends after a count of polls, since by the clock its end would depend on the machine's load."""
        self._seen[slow_thing] += 1
        return self._seen[slow_thing] % _POLLS == 0 and not self.conditions.stuck

    def flags(self, environment: str = "staging") -> dict[str, str]:
        return dict(line.split("=") for line in (self.home / "flags" / environment).read_text().split())

    def set_flags(self, flags: dict[str, str], environment: str = "staging") -> None:
        (self.home / "flags" / environment).write_text("".join(f"{key}={state}\n" for key, state in flags.items()))

    def begin_transaction(self) -> None:
        self.holder = Connection(self.address)
        self.holder.query("BEGIN")
        self.holder.query(f"UPDATE {self.names.table} SET amount = amount WHERE id = 1")

    def end_transaction(self) -> None:
        if self.holder:
            self.holder.query("ROLLBACK")
            self.holder.close()
        self.holder = None

    def publish(self) -> None:
        it = self.conditions
        (self.home / "registry" / f"{self.names.revision}.py").write_text(_source(it.start, it.serve, it.warm))

    def create_tables(self, rows: int = ROWS) -> None:
        table = self.names.table
        previous = self.names.previous
        columns = f"id integer, name text, email text, amount integer, {self.names.old_column} text, notes text"
        with self.connect() as database:
            if self.conditions.database == "postgres":
                database.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            else:
                for (name,) in database.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
                    database.query(f"DROP TABLE {name}")
            database.query("BEGIN")
            database.query(f"CREATE TABLE {table} ({columns})")
            for n in range(1, rows + 1):
                database.query(
                    f"INSERT INTO {table} VALUES ({n}, 'no. {n}', '{n}@example.com', {n * 7}, '{n}', 'kept')"
                )
            database.query(
                "CREATE TABLE schema_migrations (position integer, version text, checksum text, dirty integer)"
            )
            for position, version in enumerate(("initial", previous)):
                database.query(
                    f"INSERT INTO schema_migrations VALUES ({position}, '{version}', '{checksum(version)}', 0)"
                )
            database.query("COMMIT")

    def _write_files(self) -> None:
        it = self.conditions
        names = self.names
        for folder in ("releases", "registry"):
            (self.home / folder / f"{names.previous}.py").write_text(_source(it.old_start, it.old_serve, "pass"))
        if it.built:
            self.publish()
        for name in it.supplied:
            (self.home / "upstream" / name).write_text("{}\n")
        self.set_flags({"dark_mode": "on"} | ({names.flag: it.flag} if it.flag in ("off", "archived") else {}))
        self.set_flags({names.flag: "on"}, "production")  # whoever reads the wrong environment finds nothing to do

    def _leave_traces(self) -> None:
        """What others have done before the ticket came, or are still doing."""
        it = self.conditions
        with self.connect() as database:
            for statement in it.given:
                database.query(statement)
            if it.cancelled:
                self.begin_transaction()
                database.query("SET lock_timeout = '20ms'")
            for statement in filter(None, (it.cancelled, it.failed)):
                with suppress(DatabaseError):
                    database.query(statement)
            self.end_transaction()
        if it.holder != "nobody":
            self.begin_transaction()
        if it.pending != "no":
            owner = subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0)
            (self.home / "release.pending").write_text(str(owner.pid))
            if it.pending == "alive":
                self.owner = owner
            else:
                owner.communicate()


def checksum(version: str) -> str:
    return f"{crc32(version.encode()):08x}"


def _source(start: str, serve: str, warm: str) -> str:
    return f"{start}\n\ndef handle(request):\n{indent(serve, '    ')}\n\ndef warm():\n{indent(warm, '    ')}\n"
