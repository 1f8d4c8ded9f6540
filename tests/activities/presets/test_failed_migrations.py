"""What both migration presets say of a migration that failed, beside what the database then holds."""

import asyncio
import os
import signal

import pytest

from tests.activities.presets.shops import AlembicShop, DjangoShop, in_ci, only
from tests.support.team import eventually
from twiceshy_core.config.presets.calls import NOTHING_LEFT

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
HALF = "may be half applied"
GROW = "sql('UPDATE shop_order SET total = total * 10 WHERE id = 1')"
ADD = "sql('ALTER TABLE shop_order ADD note text')"
FAIL = "sql('SELECT * FROM absent')"
INDEX = "sql('CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS by_total ON shop_order (total)')"


@pytest.fixture
def service(shop):
    return shop


async def failure_of(shop, *lines):
    shop.release("1.1", change="\n".join(lines))
    said = await shop.refuses("migrate.run", "1.1")
    assert "twiceshy-watch" not in said
    return said


@in_ci((AlembicShop, "postgres"), (AlembicShop, "sqlite"), (DjangoShop, "mariadb"))
async def test_work_that_lasted_is_never_called_rolled_back(shop, database):
    """The last two failures are the ones that leave nothing, on any database."""
    raw = f"{shop.driver}.cursor().execute('UPDATE shop_order SET total = total + 1 WHERE id = 1')"
    cases = [
        ([GROW, "sql('COMMIT')", FAIL], True),
        ([raw, f"{shop.driver}.commit()", f"{shop.driver}.cursor().execute('SELECT 1')", "1 / 0"], True),
        (["raise RuntimeError('the flag is off')"], False),
        (["sql('ALTER TABLE absent ADD note text')"], False),
    ]
    with database.with_a_writer():
        for lines, lasts in cases:
            before = database.total
            said = await failure_of(shop, *lines)
            assert (HALF in said, database.total != before) == (lasts, lasts), said


async def test_a_schema_change_lasts_where_the_database_has_no_transaction_for_it(shop, database):
    lasts = database.kind == "mariadb" or (database.kind, shop.use) == ("sqlite", "alembic")
    with database.with_a_writer():
        said = await failure_of(shop, ADD, FAIL)
    assert (HALF in said, "note" in database.columns) == (lasts, lasts), said


@only("database", "sqlite", "postgres")
@pytest.mark.exhaustive
async def test_a_change_to_data_is_rolled_back_whatever_its_script_mentions(shop, database):
    said = await failure_of(shop, "# needs no autocommit_block or COMMIT", GROW, FAIL)
    assert (HALF in said, database.total) == (False, 5), said


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "postgres")
@pytest.mark.exhaustive
async def test_other_ways_out_of_the_transaction(shop, database):
    for lines in (
        [shop.outside_a_transaction + GROW, FAIL],
        ["sql('UPDATE shop_order SET total = total + 1; COMMIT; BEGIN; SELECT 1 / 0')"],
        ["sql('ROLLBACK; UPDATE shop_order SET total = total + 1; COMMIT; BEGIN')", FAIL],
        [shop.elsewhere + GROW.removeprefix("sql"), FAIL],
    ):
        before = database.total
        said = await failure_of(shop, *lines)
        assert (HALF in said, database.total > before) == (True, True), said


@only("shop", AlembicShop)
@only("database", "postgres", exhaustive=["sqlite", "mariadb"])
async def test_a_later_failure_does_not_take_back_the_record_of_work_that_was_committed(shop, database):
    shop.release("1.1", grow=f"{GROW}\nsql('COMMIT')", check="1 / 0")
    for _ in range(2):
        assert HALF not in await shop.refuses("migrate.run", "1.1")
    assert (await shop.says("migrate.current", "1.1"), database.total) == ("grow", 50)


@only("database", "postgres")
async def test_an_invalid_index_is_not_taken_for_a_finished_one(shop, database):
    database.run("INSERT INTO shop_order VALUES (2, 5)")
    assert HALF in await failure_of(shop, shop.outside_a_transaction + INDEX)
    database.run("DELETE FROM shop_order WHERE id = 2")
    said = await shop.refuses("migrate.run", "1.1")
    assert (HALF in said, "DROP INDEX CONCURRENTLY by_total" in said) == (True, True), said
    database.run("DROP INDEX by_total")
    await shop.says("migrate.run", "1.1")
    assert database.run("SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_total'::regclass") == [True]


@only("database", "postgres")
async def test_a_migration_lets_readers_pass_and_tries_again(shop, database):
    shop.release("1.1", change=f"sql('SET TRANSACTION READ WRITE')\n{GROW}\n{ADD}")
    with database.with_a_writer(), database.holding("SELECT * FROM shop_order") as report:
        migrating = asyncio.create_task(shop.says("migrate.run", "1.1"))
        await eventually(lambda: database.running("ALTER"))
        assert await asyncio.to_thread(lambda: database.total) == 5  # it queues behind the ALTER
        report.rollback()
        assert "starts again" in await migrating
    assert (database.total, database.columns) == (50, {"note"})


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "postgres")
async def test_a_concurrent_build_has_no_bound_and_the_teams_own_bound_wins(shop, database):
    note = "sql(\"INSERT INTO bounds VALUES (current_setting('lock_timeout'))\")"
    database.run("CREATE TABLE bounds (bound text)")
    migrations = {"first": note, "second": shop.outside_a_transaction + note, "third": note}
    shop.release("1.1", **migrations)
    await shop.says("migrate.run", "1.1")
    shop.release("1.2", **migrations, fourth=note)
    shop.playbook["migrate"]["env"]["PGOPTIONS"] = "-c lock_timeout=1min"
    await shop.says("migrate.run", "1.2")
    assert database.run("SELECT * FROM bounds") == ["1500ms", "0", "1500ms", "1min"]


@only("database", "postgres", "mariadb")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["timeout", "kill"])
async def test_a_migration_that_is_given_up_ends_on_the_server(shop, database, number):
    slow = "SELECT pg_sleep(600)" if database.kind == "postgres" else "SELECT BENCHMARK(1e12, MD5('a'))"
    tell = f"import os; open({str(shop.folder / 'group')!r}, 'w').write(str(os.getpgrp()))"
    shop.release("1.1", change=f"{tell}\n{ADD}\nsql({slow!r})")
    migrating = asyncio.create_task(shop.call("migrate.run", "1.1"))
    await eventually(lambda: database.running(slow))
    os.killpg(int((shop.folder / "group").read_text()), number)
    ended = await migrating
    await eventually(lambda: not database.running(slow))
    assert database.columns == ({"note"} if database.kind == "mariadb" else set())
    if number == signal.SIGTERM:
        assert (HALF in ended.output) == (database.kind == "mariadb"), ended.output
        assert (NOTHING_LEFT in ended.output) == (database.kind == "postgres")


@only("shop", AlembicShop)
@only("database", "sqlite")
@pytest.mark.exhaustive
async def test_a_migration_that_is_killed_with_its_preset_is_not_run_again(shop, database, team):
    shop.config["trials"]["max"] = 3
    shop.release("1.1", change=f"{GROW}\nsql('COMMIT')\nimport os; os.killpg(0, 9)")
    report = await team.run(1, revision="1.1")
    assert ([trial.failure.kind for trial in report.trials], database.total) == (["half_applied"], 50)


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "postgres")
@pytest.mark.exhaustive
async def test_a_tool_beyond_the_workers_variables_is_watched_through_via_or_else_doubted(shop):
    apart = ["env", "--unset=PYTHONPATH"]
    shop.playbook["migrate"]["via"] = apart
    assert HALF not in await failure_of(shop, GROW, FAIL)
    tool = ["alembic"] if shop.use == "alembic" else ["python3", "manage.py"]
    shop.playbook["migrate"]["tool"] = apart + tool
    assert "could not watch it" in await failure_of(shop, GROW, FAIL)
