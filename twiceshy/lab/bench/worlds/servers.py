"""One PostgreSQL cluster and one PgBouncer for a whole run, on Unix sockets, each started when first needed."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from uuid import uuid4

from twiceshy.lab.bench.worlds.app.database import Connection, DatabaseError

_USER = "postgres" if os.geteuid() == 0 else None  # both refuse to run as root
# Their shell sees its input end however the benchmark ends, even by SIGKILL.
_UNTIL_INPUT_ENDS = '"$@" & read -r _; kill -INT $!; wait; '
_POSTGRES = "-D data -h '' -p 5432 -c fsync=off -c full_page_writes=off -c autovacuum=off -c max_connections=300"
# A reset after each transaction takes a session's locks every time, where a busy pool would take them most times.
_PGBOUNCER = """[databases]
* = host={folder} port=5432 user=postgres
[pgbouncer]
unix_socket_dir = {folder}
listen_port = 6432
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
"""


def find(program: str) -> str | None:
    folders = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
        os.environ.get("PATH", ""),
        "/usr/sbin",
    ]
    return shutil.which(program, path=os.pathsep.join(map(str, folders)))


class Servers(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._pooling = False
        self._folder: Path | None = None

    @contextmanager
    def database(self) -> Iterator[str]:
        """The address of a new database."""
        with self._lock:
            self._folder = self._folder or self._start_postgres()
        socket = f"{self._folder}/.s.PGSQL.5432"
        name = f"app_{uuid4().hex[:12]}"
        with closing(Connection(f"{socket}#postgres")) as admin:
            admin.query(f"CREATE DATABASE {name}")
        try:
            yield f"{socket}#{name}"
        finally:
            with closing(Connection(f"{socket}#postgres")) as admin:
                admin.query(f"DROP DATABASE {name} WITH (FORCE)")

    def pooled(self, address: str) -> str:
        """The address of the same database, through PgBouncer."""
        assert self._folder
        with self._lock:
            if not self._pooling:
                (self._folder / "pgbouncer.ini").write_text(_PGBOUNCER.format(folder=self._folder))
                self._start(self._folder, 6432, "pgbouncer", "pgbouncer.ini")
                self._pooling = True
        return address.replace(".s.PGSQL.5432#", ".s.PGSQL.6432#")

    def _start_postgres(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="twiceshy-bench-"))  # of its own, so that the postgres user may enter it
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        if _USER:
            shutil.chown(folder, _USER)
        initdb = [str(find("initdb")), "data", "--username=postgres", "--auth=trust", "--no-locale", "--no-sync"]
        subprocess.run(initdb, cwd=folder, user=_USER, check=True, stdout=subprocess.DEVNULL)
        options = [word.strip("'") for word in _POSTGRES.split()]
        self._start(folder, 5432, "postgres", *options, "-k", str(folder), then='rm -rf "$PWD"')
        return folder

    def _start(self, folder: Path, port: int, program: str, *arguments: str, then: str = "") -> None:
        command = ["sh", "-c", _UNTIL_INPUT_ENDS + then, "sh", str(find(program)), *arguments]
        with (log := folder / f"{program}.log").open("w") as output:
            server = subprocess.Popen(
                command, cwd=folder, user=_USER, stdin=subprocess.PIPE, stdout=output, stderr=output, process_group=0
            )
        self.enter_context(server)
        for _ in range(1200):
            try:
                return Connection(f"{folder}/.s.PGSQL.{port}#postgres").close()
            except (OSError, DatabaseError):
                time.sleep(0.05)
        raise RuntimeError(f"{program} did not start: {log.read_text()}")
