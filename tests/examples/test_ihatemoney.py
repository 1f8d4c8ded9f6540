"""The ihatemoney example, run as its README says: real releases from PyPI, real databases, the real command line."""

import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import pytest
import yaml

from tests.support.components import free_port
from tests.support.postgres import Postgres
from twiceshy_core.file_locks import is_held

EXAMPLE = Path(__file__).parents[2] / "examples" / "ihatemoney"
TWICESHY = Path(sys.executable).with_name("twiceshy")
SCHEMA = {"6.1.5": "927ed575acbd", "7.0.0": "7a9b38559992", "7.0.1": "06884b17c50f"}
READ_SCHEMA = "SELECT version_num FROM alembic_version"
PASSWORD = "a project's password"


class Example:
    """A copy of the example, with one of its environments moved to a free port."""

    def __init__(self, folder: Path, environment: str, *, rehearses: bool = True, **variables: str) -> None:
        self.folder = folder
        self._environment = environment
        self._url = f"http://127.0.0.1:{free_port()}"
        shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("state", ".twiceshy"))
        config = yaml.safe_load((folder / "twiceshy.yaml").read_text())
        place = config["playbooks"]["ihatemoney"]["environments"][environment]
        place["url"] = self._url
        self.copy_url = f"http://127.0.0.1:{free_port()}"
        if "rehearsal" in place:
            place["rehearsal"] = place["rehearsal"] | {"url": self.copy_url} if rehearses else None
        (folder / "twiceshy.yaml").write_text(yaml.safe_dump(config))
        ambient = ("TEMPORAL_", "SLACK_", "ANTHROPIC_", "TWICESHY_")
        self._variables = {name: value for name, value in os.environ.items() if not name.startswith(ambient)}
        self._variables.pop("PYTHONDONTWRITEBYTECODE", None)  # uv compiles nothing, so each start would compile it all
        self._variables |= variables | {"PATH": f"{TWICESHY.parent}{os.pathsep}{os.environ['PATH']}"}

    def deploy(self, version: str, *, exits: int = 0) -> Any:
        return self.twiceshy("run", f"tickets/{self._environment}-{version}.yaml", exits=exits)

    def twiceshy(self, *arguments: str, exits: int = 0) -> Any:
        return json.loads(self._run(TWICESHY, *arguments, "--json", exits=exits))

    def get(self, path: str, login: tuple[str, str] | None = None) -> str:
        return httpx.get(self._url + path, auth=login, trust_env=False).raise_for_status().text

    def create_project(self) -> str:
        name = f"trip-{secrets.token_hex(4)}"
        form = {"id": name, "name": name, "password": PASSWORD, "contact_email": "someone@example.com"}
        assert httpx.post(f"{self._url}/api/projects", data=form, trust_env=False).status_code == 201
        return name

    def assert_works(self, version: str, earlier_project: str) -> None:
        assert self.get("/version") == version
        assert earlier_project in self.get(f"/api/projects/{earlier_project}", (earlier_project, PASSWORD))
        self.create_project()

    def close(self) -> None:
        self._run(sys.executable, "ops.py", self._environment, "stop")
        deadline = time.monotonic() + 30
        while is_held(self.folder / ".twiceshy/engine/alive.lock"):
            assert time.monotonic() < deadline, "the embedded Temporal server outlived its last client"
            time.sleep(0.2)

    def _run(self, *command: str | Path, exits: int = 0) -> str:
        ended = subprocess.run(command, cwd=self.folder, env=self._variables, capture_output=True, text=True)
        assert ended.returncode == exits, ended.stdout + ended.stderr
        return ended.stdout


def sqlite_query(example: Example, sql: str) -> object:
    with closing(sqlite3.connect(example.folder / "state/sqlite/ihatemoney.db")) as database:
        return database.execute(sql).fetchone()[0]


@pytest.mark.heavy
@pytest.mark.timeout(600)
def test_a_major_upgrade_deploys_on_sqlite(tmp_path: Path) -> None:
    with closing(Example(tmp_path / "example", "sqlite")) as example:
        assert example.deploy("6.1.5")["status"] == "deployed"
        assert example.get("/version") == "6.1.5"
        assert sqlite_query(example, READ_SCHEMA) == SCHEMA["6.1.5"]
        project = example.create_project()

        report = example.deploy("7.0.1")

        assert report["status"] == "deployed"
        assert [trial["passed"] for trial in report["trials"]] == [True]
        assert sqlite_query(example, READ_SCHEMA) == SCHEMA["7.0.1"]
        assert sqlite_query(example, "SELECT group_concat(id) FROM project") == project  # none from the smoke test
        example.assert_works("7.0.1", project)


@pytest.mark.heavy
@pytest.mark.timeout(900)
def test_a_release_that_only_looks_healthy_is_caught_on_a_copy(tmp_path: Path, postgres: Postgres) -> None:
    with closing(Example(tmp_path / "example", "postgres", IHATEMONEY_POSTGRES_URL=postgres.new_database())) as example:
        assert example.deploy("6.1.5")["status"] == "deployed"
        project = example.create_project()
        server = (example.folder / "state/postgres/server.pid").read_text()

        report = example.deploy("7.0.0", exits=3)

        assert (report["status"], report["trials"]) == ("needs_human", [])
        assert {each["failed_step"] for each in report["rehearsals"]} == {"smoke"}
        assert "value too long for type character varying(128)" in report["rehearsals"][0]["logs"]
        assert (report["live"], (example.folder / "state/postgres/server.pid").read_text()) == (
            {"migrate": SCHEMA["6.1.5"], "deploy": "6.1.5"},
            server,
        )
        example.assert_works("6.1.5", project)
        assert "twiceshy_copy" not in postgres.query("SELECT datname FROM pg_database")
        with pytest.raises(httpx.ConnectError):
            httpx.get(example.copy_url, trust_env=False)


@pytest.mark.heavy
@pytest.mark.exhaustive
@pytest.mark.timeout(600)
def test_without_a_rehearsal_that_release_is_rolled_back(tmp_path: Path, postgres: Postgres) -> None:
    variables = {"IHATEMONEY_POSTGRES_URL": postgres.url}
    with closing(Example(tmp_path / "example", "postgres", rehearses=False, **variables)) as example:
        assert example.deploy("6.1.5")["status"] == "deployed"
        project = example.create_project()

        report = example.deploy("7.0.0", exits=3)

        assert report["status"] == "needs_human"
        assert report["reason"] in ("no_fix", "repeated_failure")
        assert {trial["failed_step"] for trial in report["trials"]} == {"smoke"}
        assert "POST /api/projects answered 500" in report["trials"][0]["error"]
        log = (example.folder / "state/postgres/7.0.0.log").read_text()
        assert "value too long for type character varying(128)" in log
        assert postgres.query(READ_SCHEMA) == SCHEMA["6.1.5"]
        example.assert_works("6.1.5", project)
