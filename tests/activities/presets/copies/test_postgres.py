import os
import shutil
import sys
from contextlib import closing
from uuid import uuid4

import psycopg
import pytest

from activities.presets import postgres as preset
from activities.presets.postgres_server import Address
from activities.presets.tool import Failed
from tests.activities.presets.shops import Database
from tests.support.postgres import Postgres
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.runs.guards import why_stopped

heavy = pytest.mark.heavy
SHOP = """
CREATE TABLE shop_order (id integer PRIMARY KEY, total integer);
CREATE TABLE "Events" (id integer PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF "Events" DEFAULT;
CREATE TABLE remarks (event integer REFERENCES "Events");
INSERT INTO shop_order VALUES (1, 5); INSERT INTO "Events" VALUES (1); INSERT INTO remarks VALUES (1);
CREATE MATERIALIZED VIEW takings AS SELECT sum(total) FROM shop_order
"""


def run(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return [row[0] for row in cursor] if cursor.description else None


@pytest.fixture
def real(postgres):
    url = postgres.new_database()
    run(url, SHOP)
    return url


@pytest.fixture
def wrapped(tmp_path, monkeypatch):
    """Puts a shell script in front of one of PostgreSQL's programs, which it has as $real."""

    def wrap(program, script):
        (tmp_path / program).write_text(f"#!/bin/sh\nreal={shutil.which(program)}\n{script}\n")
        (tmp_path / program).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return wrap


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("postgresql+asyncpg://a:p%40s+s@db:1/shop?ssl=true&pool=5", "a p@s+s db 1 shop require"),
        ("postgres://a:p/s?s@db:1/other?dbname=shop&sslmode=require", "a p/s?s db 1 shop require"),
        ("postgresql://%2Frun/shop?user=a&password=p%26s&port=1&sslmode=disable", "a p&s /run 1 shop disable"),
        ("user=a password='p\\'s' host=db port=1 dbname=shop sslmode=allow", "a p's db 1 shop allow"),
    ],
)
def test_an_address_is_read_as_frameworks_read_it(text, settings):
    found = Address.of(text, "var").settings
    assert [found[name] for name in ("user", "password", "host", "port", "dbname", "sslmode")] == settings.split()


@pytest.mark.parametrize("text", ["host=db password=hunter 2", "app:hunter2@db/shop", "postgres://a:hunter2@[db/shop"])
def test_an_address_that_cannot_be_read_is_not_quoted(text):
    with pytest.raises(Failed, match="does not lead to an address") as refusal:
        Address.of(text, "var")
    assert "hunter" not in str(refusal.value)


@heavy
async def test_an_ordinary_role_gets_a_private_and_faithful_copy_of_a_busy_database(postgres, copy_of, wrapped):
    app = f"app_{uuid4().hex}"
    postgres.query(f"CREATE ROLE {app} LOGIN; CREATE ROLE {app}_other LOGIN")
    postgres.query(f"CREATE DATABASE {app} OWNER {app} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    real = postgres.url.replace("postgres@", f"{app}:hunter%402@").removesuffix("postgres") + app
    run(
        real,
        f'{SHOP}; ALTER DATABASE {app} SET search_path = "$user", public; '
        f"ALTER ROLE {app} IN DATABASE {app} SET work_mem = '7MB'",
    )
    database = Database("postgres", real.replace("postgresql:", "postgresql+psycopg:"))
    copy = copy_of(database.url, without_rows=["Events", "PUBLIC.REMARKS"])
    for program in ("pg_dump", "pg_restore"):
        wrapped(program, 'echo "$* with $PGPASSWORD" >> calls; exec $real "$@"')
    assert f'ALTER ROLE "{app}" CREATEDB' in await copy.refuses("create")
    postgres.query(f"ALTER ROLE {app} CREATEDB")

    with database.with_a_writer():
        await copy.does("create")

    url = copy.address.replace("+psycopg", "")
    counts = " UNION ALL ".join(f"SELECT count(*) FROM {name}" for name in ("takings", "early", "remarks"))
    assert (run(url, counts), run(url, "SELECT total FROM shop_order WHERE id = 1")) == ([1, 0, 0], [5])
    for sql in (
        "SELECT conname FROM pg_constraint ORDER BY 1",
        "SELECT current_setting(unnest('{server_encoding,search_path,work_mem,synchronous_commit}'::text[]))",
    ):
        assert run(url, sql) == run(real, sql)
    with pytest.raises(psycopg.OperationalError, match="CONNECT privilege"):
        run(url.replace(app, f"{app}_other"), "SELECT 1")
    calls = [line.split(" with ") for line in (copy.folder / "calls").read_text().splitlines() if "--dbname" in line]
    assert [("hunter" in words, password) for words, password in calls] == [(False, "hunter@2")] * 4
    with psycopg.connect(url):
        await copy.does("destroy", "destroy")
    assert copy.name not in postgres.query("SELECT datname FROM pg_database")


@heavy
async def test_a_superuser_keeps_owners_but_nothing_that_leads_out_of_the_copy(postgres, real, copy_of):
    place = psycopg.conninfo.conninfo_to_dict(real)
    run(real, f"""
        ALTER TABLE shop_order OWNER TO pg_monitor; CREATE EXTENSION postgres_fdw;
        CREATE SERVER back FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '127.0.0.1', port '{place["port"]}', dbname '{place["dbname"]}');
        CREATE USER MAPPING FOR postgres SERVER back;
        CREATE FOREIGN TABLE far (id integer) SERVER back OPTIONS (table_name 'shop_order');
        CREATE SUBSCRIPTION feed CONNECTION '{real}' PUBLICATION everything WITH (connect = false)
    """)  # fmt: skip
    copy = copy_of(real)
    await copy.does("create")
    assert run(copy.address, "SELECT tableowner FROM pg_tables WHERE tablename = 'shop_order'") == ["pg_monitor"]
    assert run(real, "SELECT count(*) FROM pg_subscription") == [1]
    with pytest.raises(psycopg.Error) as refusal:
        run(copy.address, "DELETE FROM far")
    assert why_stopped(str(refusal.value))


@heavy
async def test_a_dump_or_restore_that_fails_leaves_no_marker(real, copy_of, wrapped):
    copy = copy_of(real)
    wrapped("pg_dump", '$real "$@"; case "$*" in *pre-data*) echo "error: lost the server" >&2; exit 1; esac')
    assert "lost the server" in await copy.refuses("create")
    assert copy.marker not in run(copy.address, "SELECT cfgname FROM pg_ts_config")
    await copy.does("destroy")
    (copy.folder / "pg_dump").unlink()
    run(real, "CREATE FUNCTION fits(integer) RETURNS boolean AS 'SELECT current_database() !~ ''copy''' LANGUAGE sql")
    run(real, "ALTER TABLE shop_order ADD CHECK (fits(total))")
    assert "violates check constraint" in await copy.refuses("create")
    assert copy.marker not in run(copy.address, "SELECT cfgname FROM pg_ts_config")


@heavy
async def test_what_cannot_be_copied_says_what_to_do(postgres, real, copy_of):
    for options, advice in (
        ({"max_size": "1MB"}, "the limit is 1 MB. Raise `rehearsal.max_size`"),
        ({"without_rows": ["Events"]}, "the foreign keys of remarks need rows"),
        ({"without_rows": ["event"]}, "the table event does not exist"),
    ):
        assert advice in await copy_of(real, **options).refuses("create")
    assert "twiceshy_copy" not in postgres.query("SELECT datname FROM pg_database")


@heavy
async def test_destroy_drops_only_what_create_made(postgres, real, copy_of):
    copy = copy_of(real)
    postgres.query(f"CREATE DATABASE {copy.name}")
    assert "twiceshy did not make" in await copy.refuses("destroy")
    postgres.query(f"ALTER DATABASE {copy.name} ALLOW_CONNECTIONS false")  # as `create` leaves it, if killed at once
    await copy.does("destroy", "create")
    promoted = copy_of(copy.address, server=postgres.url)
    assert "the real database is called" in await promoted.refuses("destroy")
    assert run(copy.address, "SELECT total FROM shop_order") == [5]


@heavy
async def test_a_teams_own_command_reaches_the_copy_and_nothing_else(real, copy_of):
    run(real, "CREATE TEXT SEARCH CONFIGURATION twiceshy_marker_0 (COPY = english)")  # left by a restore
    copy = copy_of(real)
    await copy.does("create")
    python = "import psycopg, sys; psycopg.connect(sys.argv[1], options='', autocommit=True).execute(sys.argv[2])"
    for argv in (
        ("sh", "-c", f"psql {real} -c 'UPDATE shop_order SET total = 0'; true"),
        (sys.executable, "-c", python, real, "UPDATE shop_order SET total = 0"),
    ):
        assert why_stopped((await copy.rehearses(*argv)).output)
    ended = await copy.rehearses("sh", "-c", f"psql {copy.var} -c 'UPDATE shop_order SET total = 6'")
    assert (ended.code, why_stopped(ended.output)) == (0, None)
    assert [run(url, "SELECT total FROM shop_order") for url in (real, copy.address)] == [[5], [6]]


@heavy
@pytest.mark.exhaustive
async def test_a_replica_is_copied_to_another_server(postgres, real, copy_of, monkeypatch):
    with closing(Postgres()) as replica, closing(Postgres()) as spare:
        replica.follow(postgres)
        spare.start()
        source = real.replace(postgres.url.removesuffix("postgres"), replica.url.removesuffix("postgres"))
        assert "is a replica" in await copy_of(source).refuses("create")
        replica.query("SELECT pg_wal_replay_pause()")
        run(real, "UPDATE shop_order SET total = 6")
        monkeypatch.setenv("SPARE", spare.url)
        copy = copy_of(real, source=source, server="$SPARE")
        await copy.does("create")
        assert copy.address == spare.url.removesuffix("postgres") + copy.name
        assert run(copy.address, "SELECT total FROM shop_order") == [5]
        await copy.does("destroy")
        assert copy.name not in spare.query("SELECT datname FROM pg_database")


def test_nothing_is_restored_if_the_copys_address_leads_to_the_real_database(copy_of, real, monkeypatch):
    copy = copy_of(real)
    monkeypatch.setattr(preset, "copy_address", lambda *_: real)  # as through a pooler that maps every name to it
    with pytest.raises(Failed, match="the copy's address leads to"):
        preset.Postgres(Call.of(copy.argv("create"))).create()
