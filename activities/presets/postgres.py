"""`rehearsal: {use: postgres}`. The copy is a database of its own, which pg_dump and pg_restore fill."""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
from psycopg.sql import SQL, Identifier

from activities.presets import copying
from activities.presets.postgres_server import Address, Connection, programs
from activities.presets.postgres_source import Source
from activities.presets.tool import Failed, main
from twiceshy_core.config.presets.calls import Call, only_with_marker
from twiceshy_core.config.presets.copy_addresses import POSTGRES, copy_address, copy_name

_COMMENT = "twiceshy's copy of a database, for a rehearsal. It is dropped without warning."
_WHILE_FILLING = {"synchronous_commit": "off", "maintenance_work_mem": "256MB", "default_statistics_target": "20"}
_INDEX_JOBS = 2  # the server may be the real one
_SERVER = """
SELECT rolsuper, rolsuper OR rolcreatedb, pg_is_in_recovery(), current_user FROM pg_roles WHERE rolname = current_user
"""
_FOREIGN_SERVERS = """
SELECT srvname, EXISTS (SELECT FROM unnest(srvoptions) it WHERE it LIKE 'options=%')
FROM pg_foreign_server JOIN pg_foreign_data_wrapper it ON it.oid = srvfdw
WHERE fdwname IN ('postgres_fdw', 'dblink_fdw')
"""


@dataclass(frozen=True)
class _Method:
    dump: str
    restore: str
    keeps_owners: bool
    """Only a superuser can give objects to other roles, and only the real server is sure to have those."""


class Postgres:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._name = copy_name(call["copy"])
        real, source, server = (copying.address(call, option) for option in ("var", "source", "server"))
        self._real = Address.of(real, "var")
        self._source = Address.of(source, "source") if source else self._real
        self._server = Address({"dbname": "postgres"} | Address.of(server, "server").settings) if server else self._real
        self._copy = Address.of(copy_address(POSTGRES, call["copy"], real, server), "var")
        if self._name in (self._real.settings.get("dbname"), self._source.settings.get("dbname")):
            raise Failed(f"error: the real database is called {self._name}, which is the copy's name; rename it")

    def check(self) -> str:
        with self._source.connect() as real, self._server.connect() as server:
            source, method = self._plan(real, server)
        return f"{copying.spoken(source.size)} to copy from PostgreSQL {source.version}, with {method.dump}"

    def create(self) -> str:
        """The marker is written last, so a copy that is not whole never has it."""
        with TemporaryDirectory(prefix="twiceshy-") as scratch:
            indexes = Path(scratch, "indexes")
            with self._source.connect() as real, self._server.connect() as server:
                source, method = self._plan(real, server)
                self._create_empty(server, source, method)
                self._check_its_address()
                self._copy_rows(real, source, method, indexes)
            _wait([self._restore(method, f"--jobs={_INDEX_JOBS}", str(indexes))])
        with self._copy.connect() as copy:
            copy.execute("ANALYZE")  # or a migration's queries would be planned, and timed, without statistics
            self._finish(copy, source)
        return f"Copied {copying.spoken(source.size)} to {self._name}."

    def destroy(self) -> None:
        with self._server.connect() as server:
            for comment, is_open in server.execute(
                "SELECT shobj_description(oid, 'pg_database'), datallowconn FROM pg_database WHERE datname = %s",
                [self._name],
            ):
                # A database that was never opened is what `create` leaves if it is killed in its first moment.
                if comment != _COMMENT and (comment or is_open):
                    raise Failed(f"error: twiceshy did not make the database {self._name}; rename it or drop it")
                server.execute(SQL("DROP DATABASE {} WITH (FORCE)").format(Identifier(self._name)))

    def _plan(self, real: Connection, server: Connection) -> tuple[Source, _Method]:
        """Fails if a copy could not be made."""
        if (version := server.info.server_version // 10000) < 13:
            raise Failed(f"error: a copy needs PostgreSQL 13 or later, and the server has {version}")
        ((is_superuser, may_create, is_replica, role),) = server.execute(_SERVER)
        if is_replica:
            raise Failed("error: the copy's server is a replica; name one that takes writes in `rehearsal.server`")
        if not may_create:
            grant = SQL("ALTER ROLE {} CREATEDB").format(Identifier(role)).as_string()
            raise Failed(f"error: {role} may not create a database; run `{grant}`, or set `rehearsal.server`")
        source = Source.read(real, self._call.all("without_rows"))
        copying.check_size(self._call, source.size, "list its largest tables in `rehearsal.without_rows`")
        return source, _Method(*programs(source.version, version), is_superuser and not self._call["server"])

    def _create_empty(self, server: Connection, source: Source, method: _Method) -> None:
        """It takes no connection until other users have lost their right to one."""
        name = Identifier(self._name)
        options = source.locale | ({"OWNER": source.owner} if method.keeps_owners else {})
        clauses = SQL(" ").join(SQL(f"{option} {{}}").format(value) for option, value in options.items())
        server.execute(SQL("CREATE DATABASE {} TEMPLATE template0 ALLOW_CONNECTIONS false {}").format(name, clauses))
        with server.transaction():
            server.execute(SQL("COMMENT ON DATABASE {} IS {}").format(name, _COMMENT))
            server.execute(SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(name))
            for setting, value in _WHILE_FILLING.items():
                server.execute(SQL("ALTER DATABASE {} SET {} = {}").format(name, Identifier(setting), value))
            server.execute(SQL("ALTER DATABASE {} ALLOW_CONNECTIONS true").format(name))

    def _check_its_address(self) -> None:
        """A pooler may lead every name to one database, which would then be restored into and given the marker."""
        with self._copy.connect() as copy:
            ((name,),) = copy.execute("SELECT current_database()")
        if name != self._name:
            raise Failed(f"error: the copy's address leads to {name}; give the server's own as `rehearsal.server`")

    def _copy_rows(self, real: Connection, source: Source, method: _Method, indexes: Path) -> None:
        """Tables and rows go through a pipe. Indexes and constraints go to a file, to be restored in parallel."""
        with real.transaction():
            real.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            ((snapshot,),) = real.execute("SELECT pg_export_snapshot()")
            dump = [method.dump, f"--snapshot={snapshot}", "--format=custom", "--compress=0", "--lock-wait-timeout=60s"]
            dump += ["--no-subscriptions", *(f"--exclude-table-data={table}" for table in source.emptied)]
            rest = self._source.start(*dump, "--section=post-data", f"--file={indexes}", "--no-sync")
            rows = self._source.start(*dump, "--section=pre-data", "--section=data", stdout=subprocess.PIPE)
            assert rows.stdout
            with rows.stdout:
                restore = self._restore(method, stdin=rows.stdout)
            _wait([restore, rows, rest])

    def _restore(self, method: _Method, *arguments: str, **pipes: object) -> "subprocess.Popen[bytes]":
        needs_owners = ("owner", "privileges", "comments", "publications", "security-labels")
        left_out = [f"--no-{each}" for each in ("tablespaces", *(() if method.keeps_owners else needs_owners))]
        return self._copy.start(method.restore, "--exit-on-error", *left_out, *arguments, **pipes)

    def _finish(self, copy: Connection, source: Source) -> None:
        name = Identifier(self._name)
        marker = self._call["marker"]
        for server, has_options in copy.execute(_FOREIGN_SERVERS).fetchall():  # they lead to real databases
            change = SQL("ALTER SERVER {} OPTIONS ({} options {})")
            how = SQL("SET" if has_options else "ADD")
            copy.execute(change.format(Identifier(server), how, only_with_marker(marker)))
        copy.execute(SQL("ALTER DATABASE {} RESET ALL").format(name))
        for setting, value in source.settings.items():
            self._set(copy, setting, value)
        ((usual,),) = copy.execute(
            "SELECT coalesce(%s, current_setting('default_text_search_config'))::regconfig::text",
            [source.settings.get("default_text_search_config")],
        )
        mark = SQL("CREATE TEXT SEARCH CONFIGURATION public.{} (COPY = {})")
        copy.execute(mark.format(Identifier(marker), SQL(usual)))

    def _set(self, copy: Connection, setting: str, value: str) -> None:
        """By way of the session, which reads a list such as `search_path` just as the server stored it."""
        keep = SQL("ALTER DATABASE {} SET {} FROM CURRENT").format(Identifier(self._name), Identifier(setting))
        try:
            with copy.transaction():
                copy.execute("SELECT set_config(%s, %s, true)", [setting, value])
                copy.execute(keep)
        except psycopg.DatabaseError as error:
            print(f"The copy lacks the database's setting {setting} ({type(error).__name__}).")


def _wait(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    """Each has said why it failed. A pg_restore may take a dump that was cut short for a whole one."""
    with ExitStack() as stack:
        for process in processes:
            stack.enter_context(process)
            stack.callback(process.kill)
        for process in processes:
            if process.wait():
                raise Failed("So there is no copy.")


if __name__ == "__main__":
    try:
        main(Postgres)
    except (psycopg.Error, OSError) as error:
        raise SystemExit(f"error: {' '.join(str(error).split())}") from None
