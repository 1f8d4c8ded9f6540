import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest

from tests.support.components import free_port


class Postgres:
    """A private server. Its files are not under `tmp_path`, which the postgres user may not enter."""

    def __init__(self, *, fsync: bool = False) -> None:
        self._fsync = fsync
        self._programs = self._find_programs()
        self._port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._data = Path(tempfile.mkdtemp(prefix="twiceshy-postgres-"))
        self.log = self._data / "log"
        self._user = "postgres" if os.geteuid() == 0 else None  # initdb refuses root
        if self._user:
            shutil.chown(self._data, self._user)

    def start(self) -> None:
        self._run("initdb", "--pgdata=.", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.resume()

    def follow(self, primary: "Postgres") -> None:
        """Start as a replica."""
        self._run("pg_basebackup", "--pgdata=.", "--write-recovery-conf", "--checkpoint=fast", "-N", "-d", primary.url)
        self.resume()

    def resume(self) -> None:
        # Not UTC, so that code which leans on the server's zone fails here.
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c timezone=Asia/Kathmandu -c max_connections=300"
        options += f" -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--pgdata=.", "--log=log", f"--options={options}")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--pgdata=.", "--mode=immediate")

    def new_database(self) -> str:
        name = f"db_{uuid4().hex}"
        self.query(f"CREATE DATABASE {name}")
        return f"{self.url.removesuffix('postgres')}{name}"

    def new_schema(self) -> str:
        """As good as a database for a store, and far quicker to make and to delete."""
        name = f"schema_{uuid4().hex}"
        self.query(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def query(self, sql: str) -> str:
        return self._run("psql", "--no-psqlrc", "--tuples-only", "--no-align", f"--command={sql}", self.url).strip()

    def close(self) -> None:
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--pgdata=.", "--mode=fast")
        shutil.rmtree(self._data)

    def _run(self, program: str, *arguments: str) -> str:
        command = [str(self._programs / program), *arguments]
        return subprocess.check_output(command, cwd=self._data, user=self._user, text=True)

    @staticmethod
    def _find_programs() -> Path:
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        if shutil.which("pg_config"):
            folders.append(Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip()))
        for folder in folders:
            if (folder / "initdb").exists():
                return folder
        pytest.fail("This test needs PostgreSQL's server programs. On Debian: apt-get install postgresql")
