"""The Alembic preset and its example, with the real Alembic on SQLite and PostgreSQL."""

import shutil

import pytest
import sqlalchemy as sa

from tests.activities.presets.overruns import OVERRUNS
from tests.support.project import Project

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]


@pytest.fixture
def service(tmp_path):
    return Project("alembic", tmp_path)


def release(service, name, *migrations):
    """Release 1.0 and more migrations: each an id, its parents, and the bodies of `upgrade` and `downgrade`."""
    shutil.copytree(service.folder / "releases/1.0", service.folder / "releases" / name)
    for revision, parents, up, down in migrations:
        script = f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = {revision!r}, {parents!r}"
        script += f"\ndef upgrade():\n    {up}\ndef downgrade():\n    {down}"
        service.write(f"releases/{name}/migrations/versions/{revision}.py", script)


def table(name, parents="invoices", then="pass"):
    up = f"op.create_table({name!r}, sa.Column('id', sa.Integer))\n    {then}"
    return name, parents, up, f"op.drop_table({name!r})"


def tables(service, url=None):
    engine = sa.create_engine(url or f"sqlite:///{service.folder}/staging.db", poolclass=sa.NullPool)
    return set(sa.inspect(engine).get_table_names()) - {"alembic_version"}


async def test_the_example_deploys_and_a_release_that_breaks_the_old_one_goes_to_a_person(service, team):
    rename = "op.alter_column('invoices', {!r}, new_column_name={!r})".format
    release(service, "1.1", table("notes"), ("rename", "notes", rename("total", "sum"), rename("sum", "total")))

    first = await team.run(1, revision="1.0")
    second = await team.run(2, revision="1.1")

    assert (first.run.status, first.trials[0].facts["migration"]) == ("deployed", "additive")
    (trial,) = second.trials
    assert (trial.facts["migration"], trial.failure.step) == ("destructive", "smoke")
    assert second.run.question.reason == "unsafe_state"
    assert "no such column: total" in trial.failure.output
    assert tables(service) == {"invoices", "notes"}
    assert (service.folder / "releases/live").readlink().name == "1.0"


async def test_several_heads_fail_the_fact_which_is_read_before_any_change(service):
    release(service, "1.1", table("notes"), table("taxes"))
    assert "Multiple head revisions are present: notes, taxes" in await service.refuses("facts.migration", "1.1")


async def test_half_a_migration_is_left_for_a_person(service, team):
    release(service, "1.1", table("notes", then="op.execute('DROP TABLE absent')"))
    report = await team.run(1, revision="1.1")
    assert (report.run.question.reason, report.trials[0].rolled_back) == ("unsafe_state", False)
    assert "notes may be half applied" in report.trials[0].failure.output
    assert tables(service) == {"invoices", "notes"}


async def test_a_migration_that_fails_before_its_first_change_can_be_reversed_to_an_empty_database(service):
    release(service, "1.1", ("check", "invoices", "raise RuntimeError('the flag is off')", "pass"))
    assert await service.says("migrate.current", "1.1") == "base"
    said = await service.refuses("migrate.run", "1.1")
    assert ("the flag is off" in said, "half applied" in said, tables(service)) == (True, False, {"invoices"})
    await service.says("reversal", "1.1", "base")
    assert tables(service) == set()


async def test_postgres_takes_a_failed_migration_back_itself(service, postgres, monkeypatch):
    url = postgres.new_database().replace("postgresql:", "postgresql+psycopg:")
    service.playbook["migrate"]["env"] = {"DATABASE_URL": "$STAGING_DATABASE"}
    assert "STAGING_DATABASE is missing" in await service.refuses("migrate.current")
    monkeypatch.setenv("STAGING_DATABASE", url)
    release(service, "1.1", table("notes", then="op.execute('DROP TABLE absent')"))
    said = await service.refuses("migrate.run", "1.1")
    assert ("does not exist" in said, "half applied" in said, tables(service, url)) == (True, False, set())


@pytest.mark.parametrize("overrun", OVERRUNS.values(), ids=OVERRUNS)
async def test_a_migration_that_runs_out_of_time_may_be_half_applied(service, overrun):
    release(service, "1.1", table("notes", then=overrun))
    assert "may be half applied" in await service.refuses("migrate.run", "1.1")


async def test_a_reversal_takes_back_a_branch_that_was_merged_in_and_can_be_repeated(service):
    release(service, "1.1", table("notes"))
    release(service, "1.2", table("notes"), table("taxes"), ("merge", ("notes", "taxes"), "pass", "pass"))
    await service.says("migrate.run", "1.1")
    await service.says("migrate.run", "1.2")
    assert await service.says("facts.migration", "1.2") == "none"
    assert await service.says("migrate.current", "1.1") == "merge"
    for _ in range(2):
        await service.says("reversal", "1.2", "notes")
        assert tables(service) == {"invoices", "notes"}
    assert await service.says("logs", "1.2") == "twiceshy: next in line: taxes, merge"


async def test_files_that_only_via_can_reach_are_read_through_it(service):
    service.playbook["migrate"] |= {"folder": None, "via": ["env", "--chdir=releases/{revision}"]}
    assert await service.says("facts.migration") == "additive"


async def test_a_database_inside_a_temporary_copy_is_noticed(service, git, tmp_path_factory):
    """The tag is fetched, too."""
    origin = shutil.copytree(service.folder, tmp_path_factory.mktemp("origin"), symlinks=True, dirs_exist_ok=True)
    git(origin, "init; add .; commit -m release; tag v1.0")
    git(service.folder, f"init; remote add origin {origin}")
    service.playbook["migrate"]["git"] = "v{revision}"
    assert "invoices is still pending" in await service.refuses("migrate.run")
    service.playbook["migrate"]["git"] = "v9"
    assert "Git has no tag or commit v9" in await service.refuses("migrate.current")
