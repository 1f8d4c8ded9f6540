"""A database that has migrations which a revision lacks, as a failed trial or a rollback leaves it."""

import pytest

from activities.checks.schemas import MigrationNews, SchemaQuestion, Schemas
from tests.activities.presets.shops import AlembicShop, DjangoShop, in_ci, only
from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.renames import Name
from twiceshy_core.workspace import Workspace

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
NOTE = "sql('ALTER TABLE shop_order ADD note text')"
TAX = "sql('ALTER TABLE shop_order ADD tax integer')"
NO_NOTE = "sql('ALTER TABLE shop_order DROP COLUMN note')"


@pytest.fixture
def service(shop):
    return shop


async def read(shop, revision, live=None):
    question = SchemaQuestion.about(shop.target(revision), live)
    return await Schemas(Workspace(shop.config_path)).read_schema(question)


def record(shop, environment="staging", **news):
    news = MigrationNews(playbook=shop.name, environment=environment, **news)
    Schemas(Workspace(shop.config_path)).record_migrations(news)


async def migrate(shop, revision):
    pending = (await read(shop, revision)).pending
    record(shop, kept=pending)
    await shop.says("migrate.run", revision)
    return pending


@in_ci((AlembicShop, "postgres"), (DjangoShop, "mariadb"))
async def test_a_failed_release_leaves_its_migration_and_every_row(shop, database, team):
    shop.release("1.1-broken", note=NOTE)
    with database.with_a_writer():
        report = await team.run(1, revision="1.1-broken")
    assert (report.trials[0].failure.step, (shop.folder / "live").read_text()) == ("smoke", "1.0\n")
    assert database.columns == {"note"}


@only("shop", exhaustive=[AlembicShop, DjangoShop])
@only("database", "sqlite")
async def test_a_rollback_asks_first_only_past_a_migration_that_is_not_additive(shop, database, team):
    async def roll_back(**asked):
        run, _ = await team.services.roll_back(Name(shop.name, "staging"), "oncall", **asked)
        return (await team.follow(run.id)).run

    shop.release("1.1", note=NOTE)
    shop.release("1.2", note=NOTE, no_note=NO_NOTE)
    shop.release("1.3", note=NOTE, no_note=NO_NOTE, tax=TAX)
    for number in (1, 2, 3):
        await team.run(number, revision=f"1.{number}")
    first = await roll_back()
    assert (first.status, first.ticket.revision, "is newer" in first.rollback.warning) == ("deployed", "1.2", True)
    second = await roll_back()
    assert f"has {shop.named('no_note')}, which 1.1 lacks" in second.question.why
    assert (await team.answer(second.id, "approve", by="oncall")).run.status == "deployed"
    assert ((shop.folder / "live").read_text(), database.columns) == ("1.1\n", {"tax"})


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "sqlite")
async def test_the_older_revision_names_what_is_ahead_and_changes_nothing(shop, database):
    shop.release("1.1", note=NOTE, no_note=NO_NOTE, tax=TAX)
    pending = await migrate(shop, "1.1")
    assert [(each.name, each.kind, each.drops) for each in pending] == [
        (shop.named("note"), "additive", ()),
        (shop.named("no_note"), "destructive", ("column shop_order.note",)),
        (shop.named("tax"), "additive", ()),
    ]
    schema = await read(shop, "1.0")
    assert (schema.ahead, schema.pending, schema.problem, schema.caveat) == (pending, (), None, None)
    assert "Nothing was run" in await shop.says("migrate.run")
    assert (await shop.says("migrate.current"), await shop.says("facts.migration")) == (shop.named("tax"), "ahead")
    assert database.columns == {"tax"}


@only("shop", DjangoShop, exhaustive=[AlembicShop])
@only("database", "sqlite")
@pytest.mark.exhaustive
async def test_a_changed_file_counts_only_until_a_trial_has_passed(shop):
    shop.release("1.1", note=NOTE)
    shop.release("1.2", note=TAX)
    kept = await migrate(shop, "1.1")
    same = await read(shop, "1.1")
    assert (same.kept, same.changed) == (kept, ())
    record(shop, "production", settled=[kept[0].name])
    assert (await read(shop, "1.2")).changed == (kept[0].name,)
    record(shop, settled=[kept[0].name])
    assert (await read(shop, "1.2")).changed == ()
    record(shop, forgotten=[kept[0].name])
    assert [each.kind for each in (await read(shop, "1.0")).ahead] == ["unknown"]


@only("shop", AlembicShop)
@only("database", "sqlite")
@pytest.mark.exhaustive
async def test_work_behind_a_head_that_the_revision_lacks(shop):
    shop.release("1.1", note=NOTE)
    shop.release("1.2", tax=TAX)
    await migrate(shop, "1.1")
    recorded = await read(shop, "1.2")
    assert "The database has note, which this revision lacks, so Alembic cannot apply tax" in recorded.problem
    record(shop, forgotten=["note"])
    assert (await read(shop, "1.2", live="1.1")).problem == recorded.problem
    unknown = await read(shop, "1.2", live="0.9")
    assert (unknown.problem, "cannot tell whether the database has" in unknown.caveat) == (None, True)


@only("shop", DjangoShop)
@only("database", "sqlite")
@pytest.mark.exhaustive
async def test_a_kept_migration_stays_ahead_when_another_is_applied_beside_it(shop):
    shop.release("1.1", note=NOTE)
    shop.release("1.2", tax=TAX)
    kept = await migrate(shop, "1.1")
    await migrate(shop, "1.2")
    assert (await read(shop, "1.2")).ahead == kept


@only("database", "sqlite")
async def test_migrations_that_do_not_load_are_unreadable(shop):
    shop.release("1.1", note="not Python at all")
    assert "SyntaxError" in (await read(shop, "1.1")).unreadable


@only("database", "sqlite")
async def test_the_presets_logs_are_no_evidence(shop):
    shop.release("1.1", raise_lock_timeout=NOTE)
    logs = await shop.says("logs", "1.1")
    assert (shop.named("raise_lock_timeout") in logs, await shop.says("logs")) == (True, "")
    assert not symptoms.read(Failure(step="deploy", headline="exited with code 1", logs=logs), [], []).symptoms
