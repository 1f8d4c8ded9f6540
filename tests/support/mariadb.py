import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from uuid import uuid4

import pymysql
import pytest

from tests.support.components import free_port


class MariaDB:
    """A private server, which reads none of the machine's settings."""

    def __init__(self) -> None:
        self._program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self._program:
            pytest.fail("This test needs MariaDB's server. On Debian: apt-get install mariadb-server")
        self._port = free_port()
        self._data = Path(tempfile.mkdtemp(prefix="twiceshy-mariadb-"))
        self._server = None

    def start(self) -> None:
        options = ["--no-defaults", f"--datadir={self._data}", "--innodb-log-file-size=4M"]
        options += ["--user=root"] * (os.geteuid() == 0)
        install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, check=True, capture_output=True)
        address = ["--bind-address=127.0.0.1", f"--port={self._port}", f"--socket={self._data}/socket"]
        quick = ["--innodb-flush-log-at-trx-commit=0", "--log-error=log"]
        self._server = subprocess.Popen([self._program, *options, *address, *quick], stderr=subprocess.DEVNULL)
        while not (self._data / "socket").exists():
            assert self._server.poll() is None, (self._data / "log.err").read_text()
            time.sleep(0.1)

    def new_database(self) -> str:
        name = f"db_{uuid4().hex}"
        with pymysql.connect(host="127.0.0.1", port=self._port, user="root") as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return f"mysql+pymysql://root@127.0.0.1:{self._port}/{name}"

    def close(self) -> None:
        if self._server:
            self._server.kill()
            self._server.wait()
        shutil.rmtree(self._data)
