"""The Django preset and its example, with the real Django."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.activities.presets.overruns import OVERRUNS
from tests.support.project import Project

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
FIRST = ("shop", "0001_initial")


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", str(tmp_path / "shop.db"))
    return Project("django", tmp_path)


@pytest.fixture
def checkout(service):
    """The migrations are those of the folder as it is."""
    service.playbook["migrate"] = {"use": "django"}
    return service


def migration(service, name, operations, after=(FIRST,), app="shop", more=""):
    script = "from django.db import migrations as m, models\nclass Migration(m.Migration):\n"
    script += f"    dependencies = {list(after)}\n    operations = [{operations}]\n    {more}"
    service.write(f"{app}/migrations/{name}.py", script)


def field(name):
    return f"m.AddField('order', {name!r}, models.TextField(null=True, db_index=True))"  # SQLite rebuilds to drop it


def query(service, sql):
    with closing(sqlite3.connect(service.folder / "shop.db", isolation_level=None)) as database:
        return {row[0] for row in database.execute(sql)}


def columns(service):
    return query(service, "SELECT name FROM pragma_table_info('shop_order')") - {"id"}


async def test_the_example_deploys_and_a_failed_release_can_be_reversed_across_apps(service, team, git):
    git(service.folder, "init; add .; commit -m first; tag 1.0")
    apps = '"shop", "django.contrib.contenttypes", "authtoken"'  # a name that redaction must not take for a secret's
    service.write("settings.py", (service.folder / "settings.py").read_text().replace('"shop"', apps))
    migration(service, "0002_total", "m.RenameField('order', 'total', 'sum')")
    service.write("authtoken/migrations/__init__.py", "")
    migration(service, "0001_initial", "", after=[("shop", "0002_total")], app="authtoken")
    git(service.folder, "add .; commit -m second; tag 1.1; switch --detach 1.0")
    service.write("authtoken/migrations/__init__.py", "# Git will not switch over a file that it does not track")
    service.playbook["smoke"]["timeout"] = "30s"

    first = await team.run(1, revision="1.0")
    second = await team.run(2, revision="1.1")

    assert (first.run.status, first.trials[0].facts["migration"]) == ("deployed", "additive")
    (trial,) = second.trials
    assert (trial.facts["migration"], trial.failure.step) == ("destructive", "deploy")
    assert "would be overwritten" in trial.failure.output
    assert (columns(service), second.run.question.reason) == ({"sum"}, "unsafe_state")
    await service.says("reversal", "1.1", "shop.0001")
    assert (columns(service), query(service, "SELECT app || name FROM django_migrations")) == (
        {"total"},
        {"shop0001_initial"},
    )


async def test_a_conflict_changes_nothing_and_a_reversal_takes_back_a_merged_branch(checkout):
    migration(checkout, "0002_note", field("note"))
    await checkout.says("migrate.run")
    migration(checkout, "0002_tax", field("tax"))
    for place in ("facts.migration", "migrate.run"):
        assert "Conflicting migrations detected in shop" in await checkout.refuses(place)
    migration(checkout, "0003_merge", "", after=[("shop", "0002_note"), ("shop", "0002_tax")])
    assert (await checkout.says("migrate.current"), await checkout.says("facts.migration")) == (
        "shop.0002_note",
        "additive",
    )
    await checkout.says("migrate.run")
    assert (await checkout.says("facts.migration"), columns(checkout)) == ("none", {"total", "note", "tax"})
    for _ in range(2):
        await checkout.says("reversal", previous="shop.0002_note")
        assert columns(checkout) == {"total", "note"}
    await checkout.says("reversal", previous="zero")
    assert (await checkout.says("migrate.current"), columns(checkout)) == ("zero", set())


async def test_a_reversal_reaches_into_a_squashed_migration(checkout):
    migration(checkout, "0002_note", field("note"))
    await checkout.says("migrate.run")
    migration(checkout, "0003_tax", field("tax"), after=[("shop", "0002_note")])
    replaces = "replaces = [('shop', '0002_note'), ('shop', '0003_tax')]"
    migration(checkout, "0002_squashed", f"{field('note')}, {field('tax')}", more=replaces)
    migration(checkout, "0004_tip", field("tip"), after=[("shop", "0002_squashed")])
    before = await checkout.says("migrate.current")
    await checkout.says("migrate.run")
    await checkout.says("reversal", previous=before)
    assert (await checkout.says("migrate.current"), columns(checkout)) == (before, {"total", "note"})


async def test_an_irreversible_migration_stops_the_reversal_before_it_starts(checkout):
    migration(checkout, "0002_fill", "m.RunSQL('UPDATE shop_order SET total = 0')")
    migration(checkout, "0003_note", field("note"), after=[("shop", "0002_fill")])
    await checkout.says("migrate.run")
    assert "shop.0002_fill is not reversible" in await checkout.refuses("reversal", previous="shop.0001")
    assert columns(checkout) == {"total", "note"}


@pytest.mark.parametrize("atomic", [True, False])
async def test_only_a_migration_outside_a_transaction_is_called_half_applied(checkout, atomic):
    migration(checkout, "0002_note", field("note") + ", m.RunSQL('DROP TABLE absent')", more=f"atomic = {atomic}")
    said = await checkout.refuses("migrate.run")
    assert ("shop.0002_note may be half applied" in said, "note" in columns(checkout)) == (not atomic, not atomic)


@pytest.mark.parametrize("overrun", OVERRUNS.values(), ids=OVERRUNS)
async def test_so_is_one_that_runs_out_of_time(checkout, overrun):
    migration(
        checkout, "0002_slow", f"{field('note')}, m.RunPython(lambda *_: exec({overrun!r}))", more="atomic = False"
    )
    assert "shop.0002_slow may be half applied" in await checkout.refuses("migrate.run")


async def test_a_table_that_is_made_anew_and_a_column_that_old_inserts_lack_are_destructive(checkout):
    await checkout.says("migrate.run")
    anew = "m.DeleteModel('order'), m.CreateModel('order', [('id', models.AutoField(primary_key=True))])"
    for operations in (anew, "m.AddField('order', 'tax', models.IntegerField(default=0))"):
        migration(checkout, "0002_change", operations)
        assert await checkout.says("facts.migration") == "destructive"


async def test_each_migration_has_a_kind_what_it_drops_and_whether_it_can_be_reversed(checkout):
    await checkout.says("migrate.run")
    apart = "m.SeparateDatabaseAndState({}_operations=[{}])".format
    add = "m.AddField('order', {!r}, models.IntegerField({}))".format
    cases = [
        (add("tax", "default=0"), "destructive", [], True),
        (add("tip", "db_default=0, db_column='gift'"), "additive", [], True),
        (add("fee", "null=True"), "additive", [], True),
        ("m.AlterField('order', 'fee', models.IntegerField(null=True, help_text='Cents'))", "additive", [], True),
        ("m.AlterField('order', 'fee', models.IntegerField())", "destructive", [], True),
        ("m.RemoveField('order', 'fee')", "destructive", ["column shop_order.fee"], False),
        (apart("database", "m.RemoveField('order', 'tip')"), "destructive", ["column shop_order.gift"], True),
        (apart("state", "m.RemoveField('order', 'tax')"), "additive", [], True),
        (
            apart("database", "m.RunSQL('ALTER TABLE shop_order DROP tax')"),
            "destructive",
            ["column shop_order.tax"],
            False,
        ),
        ("m.RunPython(print)", "unknown", [], False),
        ("m.DeleteModel('order')", "destructive", ["table shop_order"], True),
    ]
    after = FIRST
    for number, (operation, *_) in enumerate(cases, 2):
        migration(checkout, f"{number:04}_change", operation, after=[after])
        after = ("shop", f"{number:04}_change")
    pending = json.loads(await checkout.says("inspection"))["pending"]
    assert [(each["kind"], each["drops"], each["reversible"]) for each in pending] == [case[1:] for case in cases]


async def test_a_required_column_is_put_back_only_into_an_empty_table(checkout):
    migration(checkout, "0002_tax", "m.AddField('order', 'tax', models.IntegerField())")
    migration(checkout, "0003_no_tax", "m.RemoveField('order', 'tax')", after=[("shop", "0002_tax")])
    await checkout.says("migrate.run")
    await checkout.says("reversal", previous="shop.0002")
    await checkout.says("migrate.run")
    query(checkout, "INSERT INTO shop_order (total) VALUES (1)")
    assert "shop.0003_no_tax is not reversible" in await checkout.refuses("reversal", previous="shop.0002")


async def test_old_rows_of_a_squashed_migration_and_a_removed_app_are_not_ahead(checkout):
    migration(checkout, "0002_note", field("note"))
    migration(checkout, "0003_tax", field("tax"), after=[("shop", "0002_note")])
    await checkout.says("migrate.run")
    query(checkout, "INSERT INTO django_migrations (app, name, applied) VALUES ('blog', '0001_initial', '2020-01-01')")
    for name in ("0002_note", "0003_tax"):
        (checkout.folder / f"shop/migrations/{name}.py").unlink()
    for replaces in ("replaces = [('shop', '0002_note'), ('shop', '0003_tax')]", ""):
        migration(checkout, "0002_both", f"{field('note')}, {field('tax')}", more=replaces)
        assert await checkout.says("facts.migration") == "none"
        await checkout.says("migrate.run")


async def test_a_reversal_can_aim_at_a_version_that_the_revision_has_no_file_for(checkout):
    migration(checkout, "0002_note", field("note"))
    await checkout.says("migrate.run")
    (checkout.folder / "shop/migrations/0002_note.py").unlink()
    migration(checkout, "0002_tax", field("tax"))
    before = await checkout.says("migrate.current")
    await checkout.says("migrate.run")
    await checkout.says("reversal", previous=before)
    assert await checkout.says("migrate.current") == before == "shop.0002_note"
    assert "total" in columns(checkout) and "tax" not in columns(checkout)
