"""A team's own commands, on real databases."""

import os
import sys
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pymysql
import pytest

from activities.commands import process
from tests.support.mariadb import MariaDB
from tests.support.team import eventually

pytestmark = pytest.mark.heavy
ALTER = "ALTER TABLE bills ADD note text"
BUILD = "SET lock_timeout = '300ms';\nCREATE INDEX CONCURRENTLY IF NOT EXISTS due ON bills (cents);\n"


@pytest.fixture
def database(postgres, monkeypatch):
    monkeypatch.setenv("URL", postgres.new_database())
    with psycopg.connect(os.environ["URL"], autocommit=True) as connection:
        connection.execute("CREATE TABLE bills AS SELECT 5 AS cents")
        yield connection


@pytest.mark.parametrize(
    "argv",
    [
        ["sh", "-c", f'psql "$URL" -c "{ALTER}"; touch went-on'],
        ["bash", "-c", f'psql "$URL" -c "{ALTER}" | cat; touch went-on'],
        [sys.executable, "-c", f"import os, psycopg; psycopg.connect(os.environ['URL']).execute({ALTER!r})"],
    ],
)
async def test_a_statement_that_is_given_up_leaves_the_lock_queue(database, tmp_path, argv):
    database.execute("SET lock_timeout = '10s'")
    with psycopg.connect(os.environ["URL"]) as reader:
        reader.execute("TABLE bills")
        ended = await process.run(argv, tmp_path, os.environ, 8)
        assert database.execute("TABLE bills").fetchall() == [(5,)]
    assert (ended.code, "KeyboardInterrupt" in ended.output) == (None, False)
    assert not (tmp_path / "went-on").exists()


async def test_committed_work_is_not_run_again(team, service, database):
    service.hook("run-migrate", 'psql "$URL" -c "UPDATE bills SET cents = cents * 100" -c "SELECT 1/0" || exit 1')
    assert "half applied" in (await team.run()).run.question.why
    assert database.execute("TABLE bills").fetchall() == [(500,)]


@pytest.mark.parametrize("how", ["-f up.sql", "<up.sql"])
async def test_a_failed_index_build_is_never_retried_into_a_green_run(team, service, database, how):
    (service.folder / "up.sql").write_text(BUILD)
    service.hook("run-migrate", f'psql "$URL" -v ON_ERROR_STOP=1 {how} || {{ touch failed; exit 1; }}')
    with psycopg.connect(os.environ["URL"]) as writer:
        writer.execute("INSERT INTO bills VALUES (1)")
        run_id = await team.submit()
        await eventually((service.folder / "failed").exists)
    assert "invalid" in (await team.follow(run_id)).run.question.why
    assert database.execute("SELECT count(*) FROM pg_index WHERE NOT indisvalid").fetchone() == (1,)
    assert "run deploy r1" not in service.ledger


@pytest.fixture(scope="module")
def mariadb():
    with closing(MariaDB()) as server:
        server.start()
        yield server


@pytest.fixture
def mysql(mariadb):
    """A cursor, and the client's command line."""
    url = urlsplit(mariadb.new_database())
    address = {"host": url.hostname, "port": url.port, "user": url.username, "database": url.path[1:]}
    with pymysql.connect(**address, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE bills AS SELECT 5 AS cents")
        yield cursor, ["mariadb", "--no-defaults", *(f"--{name}={value}" for name, value in address.items())]


async def test_mysqls_client_ends_its_statement_too(mysql, tmp_path):
    cursor, client = mysql
    slow = "UPDATE bills SET cents = 6 + BENCHMARK(1e12, MD5('slow'))"
    assert (await process.run([*client, "-e", slow], tmp_path, os.environ, 3)).code is None
    await eventually(
        lambda: not cursor.execute("SELECT 1 FROM information_schema.processlist WHERE info = %s", [slow]), 10
    )


async def test_mysqls_partial_ddl_is_not_run_again(team, service, mysql):
    (service.folder / "up.sql").write_text(f"{ALTER};\nUPDATE bills SET nope = 1;\n")
    service.hook("run-migrate", f"{' '.join(mysql[1])} <up.sql || exit 1")
    assert "which MySQL commits one by one" in (await team.run()).run.question.why
    assert service.ledger == ["run migrate r1"]


async def test_an_index_build_that_runs_out_of_time_is_half_applied(team, service, database):
    build = "CREATE INDEX CONCURRENTLY IF NOT EXISTS due ON bills (cents)"
    script = f"import os, psycopg\npsycopg.connect(os.environ['URL'], autocommit=True).execute({build!r})\n"
    (service.folder / "up.py").write_text(script)
    service.playbook["migrate"] |= {"run": ["python", "up.py"], "timeout": "15s"}
    with psycopg.connect(os.environ["URL"]) as writer:
        writer.execute("INSERT INTO bills VALUES (1)")
        report = await team.run()
    assert (len(report.trials), report.trials[0].failure.kind) == (1, "half_applied")
