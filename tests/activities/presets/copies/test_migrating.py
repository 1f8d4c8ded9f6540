"""Alembic and Django on a copy: what is measured there, and what keeps them from the real database."""

import sys

import pytest

from activities.commands import guards
from tests.activities.presets.shops import AlembicShop, DjangoShop, only
from twiceshy_core.runs.guards import why_stopped
from twiceshy_core.runs.migrations import measured

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]
exhaustive = pytest.mark.exhaustive
ADD = "sql('ALTER TABLE shop_order ADD note text')"
BEFORE_MIGRATING = """from django.db.models.signals import pre_migrate
pre_migrate.connect(lambda **_: os.system("psql --version"), weak=False)
open("shop/models.py", "w").close()
execute_from_command_line(sys.argv)"""
WIPE = "UPDATE shop_order SET total = 0"


@pytest.fixture
def service(shop, database):
    shop.staging |= {"vars": {"database": "$SHOP_DATABASE"}, "rehearsal": {"use": database.kind}}
    shop.playbook["migrate"]["env"] = {"DATABASE_URL": "{database}"}
    return shop


@pytest.fixture
async def copy(copy_of, shop, database):
    copy = copy_of(database.url, database.kind)
    await copy.does("create")
    shop.playbook["migrate"]["env"] = {"DATABASE_URL": copy.var}
    return copy


async def rehearse(shop, copy, **migrations):
    shop.release("1.1", **migrations)
    target = shop.target("1.1")
    return await copy.rehearses(*target.argv(target.playbook.migrate.run))


def without_time(migrations):
    return [measured(each).partition("; ")[2] for each in migrations]


@only("shop", AlembicShop, exhaustive=[DjangoShop])
@only("database", "postgres", exhaustive=["sqlite"])
async def test_a_migration_that_strays_goes_to_a_person_and_once_mended_is_measured(service, team, database):
    own = (
        f"import sqlalchemy\nwith sqlalchemy.create_engine({database.url!r}).begin() as c: c.exec_driver_sql({WIPE!r})"
    )
    service.release("1.1", change=own)

    report = await team.run(revision="1.1")

    assert report.run.question.reason == "unsafe_state"
    assert "was stopped before migrate could reach a real database: a connection" in report.run.question.why
    assert (database.total, report.trials, report.rehearsals[0].failure, team.lessons()) == (5, (), None, [])

    service.release("1.1", change=ADD)
    report = await team.answer(report.run.id, "resume")

    assert (report.run.status, report.run.copy_left, database.columns) == ("deployed", None, {"note"})
    (rehearsed,) = report.rehearsals[1].migrations
    assert rehearsed.seconds is not None and rehearsed.dropped == ()
    assert measured(report.trials[0].migrations[0]) == "not measured"


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "postgres")
async def test_time_locks_and_drops_are_those_of_the_database(shop, copy):
    await rehearse(
        shop,
        copy,
        a="sql('CREATE TABLE notes (id integer, body text, old text)')",
        b="sql('ALTER TABLE notes RENAME body TO words; ALTER TABLE notes DROP ' + 'old')\nsql('SELECT pg_sleep(0.2)')",
        c=f"{shop.outside_a_transaction}sql('DO $$ BEGIN LOCK shop_order IN SHARE MODE; PERFORM pg_sleep(1); END $$')",
        d=f"{shop.outside_a_transaction}sql('CREATE INDEX CONCURRENTLY ON notes (id)')",
        e="sql('DROP TABLE notes')",
    )
    found = guards.measured(copy.record)
    assert [each.name for each in found] == [shop.named(name) for name in "abcde"]
    assert found[1].seconds >= 0.2
    a, b, c, _, e = without_time(found)
    assert a == "locked no existing table; dropped no table or column"
    assert b == "locked notes (ACCESS EXCLUSIVE, which blocks reads and writes); dropped column notes.old"
    assert "shop_order (SHARE, which blocks writes), as far as was seen outside a transaction" in c
    assert e.endswith("dropped table notes")


@exhaustive
@only("database", "sqlite")
async def test_on_sqlite_locks_are_not_measured_and_a_rename_looks_like_a_drop(shop, copy):
    rename = "sql('ALTER TABLE shop_order RENAME total TO amount')"
    await rehearse(shop, copy, a=rename, b="sql('ALTER TABLE shop_order DROP amount')")
    assert without_time(guards.measured(copy.record)) == [
        "locks not measured; dropped column shop_order.total (or renamed it)",
        "locks not measured; dropped column shop_order.amount",
    ]


@exhaustive
@only("database", "postgres")
async def test_every_way_from_a_migration_to_the_real_database_is_closed(shop, copy, database):
    real = database.url.replace("+psycopg", "")
    name = real.rpartition("/")[2]
    for code, why in (
        (f"import psycopg\ntry: psycopg.connect({real!r}, autocommit=True).execute({WIPE!r})\nexcept: pass", name),
        (f"import asyncio, psycopg\nasyncio.run(psycopg.AsyncConnection.connect({real!r}))", name),
        (f"import subprocess\nsubprocess.run(['psql', {real!r}, '-c', {WIPE!r}], env={{}})", "starts a program"),
        (f"sql('CREATE EXTENSION dblink')\nsql(\"SELECT dblink_exec('{real}', '{WIPE}')\")", "dblink_exec"),
        (f"sql('ALTER DATABASE {name} CONNECTION LIMIT 0')", f"would change the database {name}"),
    ):
        assert why in why_stopped((await rehearse(shop, copy, change=code)).output)
    assert database.total == 5
    assert (await rehearse(shop, copy, change=f"sql('ALTER DATABASE {copy.name} SET work_mem = 999')")).code == 0


@exhaustive
@only("shop", DjangoShop)
@only("database", "postgres", "sqlite")
async def test_settings_that_lead_to_the_real_database_are_stopped(shop, copy, database):
    shop.release("1.1", change=f"{shop.elsewhere}({WIPE!r})")
    manage = (shop.folder / "code/1.1/manage.py").read_text()
    real = database.url.rpartition("/" if database.kind == "postgres" else "sqlite:///")[2]
    for why, changes, settings in (
        ("not the copy", {}, manage.replace("url = ", f"os.environ['DATABASE_URL'] = {database.url!r}\nurl = ")),
        ("not the copy", {}, manage.replace("dict(database)", f"dict(database, NAME={real!r})")),
        ("starts psql", {}, manage.replace("execute_from_command_line(sys.argv)", BEFORE_MIGRATING)),
        ("not the copy", {"via": ["env", "-i", "PATH=/usr/bin:/bin", f"DATABASE_URL={database.url}"]}, manage),
        ("not the copy", {"via": ["env", "-u", "TWICESHY_ONLY", f"DATABASE_URL={database.url}"]}, manage),
        ("cannot check", {"via": None, "tool": [sys.executable, "-E", "manage.py"]}, manage),
    ):
        shop.write("code/1.1/manage.py", settings)
        shop.playbook["migrate"] |= {"tool": [sys.executable, "manage.py"]} | changes
        target = shop.target("1.1")
        ended = await copy.rehearses(*target.argv(target.playbook.migrate.run))
        assert why in (why_stopped(ended.output) or ""), ended.output
    assert database.total == 5


@exhaustive
@only("shop", AlembicShop)
@only("database", "sqlite")
async def test_a_tool_that_misses_the_copy_goes_to_a_person_before_any_step(service, team, database):
    service.release("1.1", change=ADD)
    env = service.folder / "code/1.1/migrations/env.py"
    honest = env.read_text()
    env.write_text(honest.replace('os.environ["DATABASE_URL"]', repr(database.url)))

    report = await team.run(revision="1.1")

    assert "shop.db, which is not the copy" in report.run.question.why

    env.write_text(f"import os\nassert 'twiceshy_copy' not in os.environ['DATABASE_URL'], 'no entry'\n{honest}")
    report = await team.answer(report.run.id, "resume")

    assert "the migration tool cannot read it" in report.run.question.why and "no entry" in report.run.question.why
    assert (database.columns, team.lessons(), list(service.folder.glob("twiceshy_copy_*"))) == (set(), [], [])


@exhaustive
@only("shop", AlembicShop)
async def test_a_teams_own_copy_is_used_only_if_the_tool_reaches_another_database(service, team, database):
    service.staging["rehearsal"] = {"create": ["true"], "destroy": ["true"], "steps": ["migrate"]}
    service.staging["rehearsal"]["vars"] = {"database": f"sqlite:///{service.folder}/spare.db"}
    service.release("1.1", change=ADD)
    env = service.folder / "code/1.1/migrations/env.py"
    honest = env.read_text()
    env.write_text(honest.replace('os.environ["DATABASE_URL"]', repr(database.url)))

    report = await team.run(revision="1.1")

    assert "the migration tool reaches the same database" in report.run.question.why
    assert database.columns == set()

    env.write_text(honest)
    report = await team.answer(report.run.id, "resume")

    assert (report.run.status, database.columns) == ("deployed", {"note"})
    assert report.rehearsals[1].migrations[0].dropped == ()
