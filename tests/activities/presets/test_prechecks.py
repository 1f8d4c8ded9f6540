"""The migration presets' prechecks, probe and pending SQL, with the real tools, PostgreSQL and squawk."""

import asyncio
import json
import os
from contextlib import suppress

import pytest
from sqlalchemy.exc import IntegrityError

from activities.checks.schemas import SchemaQuestion, Schemas
from tests.activities.presets.shops import AlembicShop, DjangoShop, only
from tests.support.team import Team, eventually
from twiceshy.services.run_json import as_json
from twiceshy_core.messages.summary import summarise
from twiceshy_core.workspace import Workspace

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600), only("database", "postgres")]
TAX = "sql('ALTER TABLE shop_order ADD COLUMN tax integer NOT NULL DEFAULT 0')"


@pytest.fixture
async def team(shop, engine):
    shop.playbook |= {"facts": {"migration": ["true"]}, "logs": ["true"]}  # the preset's would each start the tool
    team = Team(shop, engine)
    yield team
    await team.stop_worker()


async def outlook(shop, revision):
    question = SchemaQuestion.about(shop.target(revision))
    return (await Schemas(Workspace(shop.config_path)).read_schema(question)).outlook


def results(found):
    return {each.name: each.result for each in found.prechecks}


def leave_an_invalid_index(database):
    database.run("INSERT INTO shop_order VALUES (2, 5)")
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db, suppress(IntegrityError):
        db.exec_driver_sql("CREATE UNIQUE INDEX CONCURRENTLY one_total ON shop_order (total)")


@only("shop", DjangoShop, exhaustive=[AlembicShop])
async def test_a_held_table_fails_the_trial_before_any_change_and_squawk_is_in_the_approval(shop, database, team):
    shop.release("2.0", tax=TAX, zap="sql('ALTER TABLE shop_order DROP COLUMN total')")
    shop.playbook["prechecks"] = {"locks": {"wait": "1s"}}
    shop.playbook["migrate"]["approval"] = True
    with database.holding("SELECT * FROM shop_order WHERE 'private' <> ''") as session:
        pid = session.connection.dbapi_connection.info.backend_pid
        report = await team.run(revision="2.0")

    shown = as_json(report)
    [trial] = shown["trials"]
    assert (trial["precheck"], trial["failed_step"], database.columns) == ("locks", "migrate", set())
    assert f"holds a lock on shop_order: session {pid}" in shown["cause"]["evidence"]
    assert f"pg_terminate_backend({pid})" in shown["cause"]["next"]
    assert [probe["name"] for probe in trial["probes"]] == ["database"]
    assert "private" not in json.dumps(shown)

    report = await team.answer(report.run.id, "resume")
    facts = dict(summarise(report).facts)
    assert facts["Prechecks"] == "revision, migrations, indexes, locks passed"
    assert facts["squawk"].startswith(f"{shop.named('zap')}: Dropping a column")
    assert [each["rule"] for each in as_json(report)["risk"]["squawk"]["findings"]] == ["ban-drop-column"]


@only("shop", DjangoShop, exhaustive=[AlembicShop])
async def test_a_transaction_is_waited_for_and_the_probe_says_who_holds_what(shop, database):
    shop.release("2.0", tax=TAX)
    shop.playbook["prechecks"] = {"locks": {"wait": "300s"}}
    shop.playbook["migrate"]["via"] = ["sh", "-c", 'echo >> starts; exec env -u PYTHONPATH "$@"', "elsewhere"]
    starts = shop.folder / "code/2.0/starts"
    with database.holding("SELECT * FROM shop_order WHERE 'private' <> ''"):
        await asyncio.sleep(1)  # the probe passes over a younger transaction
        said = await shop.says("probes.database", "2.0")
        before = len(starts.read_text())
        waiting = asyncio.create_task(shop.says("prechecks.migrate", "2.0"))
        await eventually(lambda: len(starts.read_text()) > before + (4 if shop.use == "alembic" else 1), 200)
    assert "State: idle in transaction. Last query: SELECT * FROM shop_order WHERE ? <> ?" in said
    assert {each["result"] for each in json.loads(await waiting)} == {"passed"}


@only("shop", AlembicShop, exhaustive=[DjangoShop])
async def test_only_what_would_hold_the_migrations_up_fails_them(shop, database):
    leave_an_invalid_index(database)
    shop.release("2.0", tax=TAX)
    shop.release("2.1", again="sql('REINDEX INDEX one_total; CREATE INDEX totals ON shop_order (total)')")
    with database.holding("SELECT * FROM shop_order"):
        altering = await outlook(shop, "2.0")
        mending = await outlook(shop, "2.1")
    assert results(altering) == {"revision": "passed", "migrations": "passed", "indexes": "failed", "locks": "failed"}
    assert "DROP INDEX CONCURRENTLY one_total" in altering.prechecks[2].advice
    assert set(results(mending).values()) == {"passed"}


@only("shop", AlembicShop)
async def test_an_alembic_script_can_write_nothing_while_its_sql_is_produced(shop, database):
    connect = f"psycopg.connect({database.url.replace('+psycopg', '')!r}, autocommit=True)"
    shop.release(
        "2.0",
        own=f"import psycopg; {connect}.execute('UPDATE shop_order SET total = 0')",
        shared="from alembic import context\n"
        "context.get_bind().exec_driver_sql('UPDATE shop_order SET total = 0; COMMIT')",
        files="import os; os.remove('alembic.ini')",
        plain="import sqlalchemy as sa; op.create_table('t', sa.Column('e', sa.Enum('a', name='e'))); "
        "op.create_index('i', 'shop_order', ['total'])",
    )
    found = await outlook(shop, "2.0")
    assert (database.total, (shop.folder / "code/2.0/alembic.ini").exists()) == (5, True)
    assert [gap.split()[3] for gap in found.squawk.gaps] == ["own", "shared", "files"]
    assert [(each.migration, each.rule) for each in found.squawk.findings] == [
        ("plain", "require-concurrent-index-creation")
    ]
    assert results(found)["locks"] == "unknown"


@only("shop", DjangoShop)
async def test_django_can_write_nothing_while_its_sql_is_produced(shop, database):
    shop.release("2.0", python="sql('UPDATE shop_order SET total = 0')\npass")
    shop.write(
        "code/2.0/shop/migrations/rest.py",
        """
from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import connections, migrations as m, models
def write(alias):
    connections[alias].cursor().execute("UPDATE shop_order SET total = 0")
class Own(m.RunSQL):
    def database_forwards(self, *_):
        open("ran", "w")
class Migration(m.Migration):
    atomic = False
    dependencies = [("shop", "python")]
    operations = [
        m.SeparateDatabaseAndState(state_operations=[m.CreateModel("Order", [("total", models.IntegerField())])]),
        m.AddField("Order", "a", models.IntegerField(default=lambda: write("default"))),
        m.AddField("Order", "b", models.IntegerField(default=lambda: write("other"))),
        m.SeparateDatabaseAndState([Own("")]),
        AddIndexConcurrently("Order", models.Index(fields=["total"], name="totals")),
        m.RenameField("Order", "total", "sum"),
    ]
""",
    )
    found = await outlook(shop, "2.0")
    assert (database.total, (shop.folder / "code/2.0/ran").exists()) == (5, False)
    assert [gap.partition(": ")[2] for gap in found.squawk.gaps] == [
        "RunPython runs code",
        "AddField raised InternalError",
    ]
    assert [each.rule for each in found.squawk.findings] == ["renaming-column"]


@only("shop", exhaustive=[AlembicShop, DjangoShop])
async def test_files_that_are_missing_or_do_not_load_are_told_from_a_database_that_is_down(shop, monkeypatch):
    shop.release("2.0", tax="this is no Python")
    assert results(await outlook(shop, "9.9")) == {"revision": "failed"}
    broken = await outlook(shop, "2.0")
    assert results(broken) == {"revision": "passed", "migrations": "failed"}
    assert "SyntaxError" in broken.prechecks[1].output
    monkeypatch.setenv("SHOP_DATABASE", os.environ["SHOP_DATABASE"] + "_gone")
    assert results(await outlook(shop, "1.0")) == {}


@only("shop", DjangoShop)
async def test_a_missing_revision_teaches_the_step_that_brings_it(shop, database, team):
    shop.release("shipped", tax=TAX)
    shop.config["trials"] = {"max": 2, "backoff": {"first": "10ms"}}
    fetch = ["cp", "-r", "code/shipped", "code/{revision}"]
    shop.playbook["steps"] = {"fetch": {"about": "Downloads and unpacks the release's artifact", "run": fetch}}
    report = await team.run(revision="2.0")
    assert [trial.failure and trial.failure.precheck for trial in report.trials] == ["revision", None]
    assert (report.run.status, database.columns) == ("deployed", {"tax"})
    assert team.lessons() == [("proven", "fetch before migrate")]
