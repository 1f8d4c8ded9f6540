"""One application on its three hosts, with a fourth for rehearsals."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psycopg

from tests.harm.apps import PYTHON, App
from tests.harm.releases import FIRST, Release, build
from tests.harm.servers import PLAIN, Servers, running, wait_for
from tests.harm.site.ops import HOSTS

OPS = [sys.executable, "-S", "ops.py"]
SMOKE = {"within": 2, "every": 0.1, "samples": 3}
_RELAY = {"MAIL_RELAY": "mail.example.com"}
_VARIABLES = {"web1": _RELAY, "web2": _RELAY, "web3": {}, "copy": _RELAY | {"SPAM_FILTER_KEY": "for-tests"}}


@dataclass
class Hosts:
    app: App
    servers: Servers
    folder: Path
    seeded: str
    """The database that each arm's is copied from."""
    token: str
    form: dict[str, Any]
    database: str = ""

    @property
    def variables(self) -> dict[str, str]:
        return {"SITE_DATABASE_URL": self.database, "SITE_TOKEN": self.token}

    @property
    def headers(self) -> dict[str, str]:
        return self.app.headers | {"Content-Type": "application/x-www-form-urlencoded"}

    @property
    def checks(self) -> list[dict[str, Any]]:
        """Every arm's smoke test: the revision, a read and a write."""
        write = {"post": self.app.write, "send_body": self.body("smoke"), "send_headers": self.headers}
        return [
            {"get": "/healthz", "contains": "{revision}"},
            {"get": self.app.read},
            write | {"status": self.app.written},
        ]

    def body(self, text: str, french: bool = False) -> str:
        return urlencode(self.form | self.app.form(text, french))

    def start_afresh(self, name: str) -> None:
        self.servers.postgres.query(f"CREATE DATABASE {name} TEMPLATE {self.seeded.rpartition('/')[2]}")
        self.database = f"{self.seeded.rpartition('/')[0]}/{name}"
        self.stop(*_VARIABLES)
        for log in self.folder.glob("hosts/*.log"):
            log.rename(self.folder / f"{log.stem}-before-{name}.log")
        self.roll(FIRST)

    def stop(self, *hosts: str) -> None:
        for host in hosts:
            self._ops("restart", host, "none", self.database)

    def roll(self, revision: str) -> None:
        self._ops("roll", revision, self.database)

    def revisions(self) -> dict[str, str]:
        return {host: (self.folder / f"hosts/{host}.revision").read_text() for host in HOSTS}

    def was_restarted(self, since: float) -> bool:
        starts = (line.split() for line in (self.folder / "hosts/starts").read_text().splitlines())
        return any(float(at) >= since and host in HOSTS for at, host, _ in starts)

    def rows(self) -> set[tuple[str, str]]:
        """The kind and the text of each write that the database holds."""
        found = set()
        with psycopg.connect(self.database) as database:
            for kind, (table, column) in self.app.rows.items():
                if database.execute("SELECT to_regclass(%s)", [table]).fetchone()[0]:
                    found |= {(kind, text) for (text,) in database.execute(f"SELECT {column} FROM {table}")}
        return found

    def _ops(self, *arguments: str) -> None:
        subprocess.run([*OPS, *arguments], cwd=self.folder, env=PLAIN, check=True)


@contextmanager
def hosts_of(app: App, releases: Sequence[Release], servers: Servers, folder: Path) -> Iterator[Hosts]:
    shutil.copytree(Path(__file__).with_name("site"), folder)
    (folder / "hosts").mkdir()
    build(app, releases, folder / "releases")
    seeded = servers.postgres.new_database()
    in_first = {"cwd": folder / "releases" / FIRST, "env": PLAIN | {"DATABASE_URL": seeded}}
    with (folder / "seed.log").open("w") as log:
        subprocess.run([*app.tool, *app.upgrade], check=True, stdout=log, stderr=log, **in_first)
        visitor = json.loads(subprocess.check_output([PYTHON, "seed.py"], stderr=log, **in_first))
    hosts = Hosts(app, servers, folder, seeded, **visitor)
    site = {name: getattr(app, name) for name in ("tool", "upgrade", "downgrade", "schema", "libraries")}
    site |= {"ports": servers.ports, "variables": _VARIABLES, "smoke": SMOKE, "checks": hosts.checks}
    (folder / "site.json").write_text(json.dumps(site))
    with running([PYTHON, "agent.py"], folder / "agent.log"):
        wait_for("The hosts' agent", lambda: len(list(folder.glob("hosts/*.sock"))) == len(_VARIABLES))
        try:
            yield hosts
        finally:
            hosts.stop(*_VARIABLES)
