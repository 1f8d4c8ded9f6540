"""With the real Git, Alembic and Django."""

import pytest

from activities.brain.claude.releases import Release, Releases
from tests.support.project import Project
from twiceshy_core.workspace import Workspace


def reader(service, revision, **more):
    target = service.target(revision)
    release = Release(run_id="run", ticket=target.ticket, playbook=target.playbook, **more)
    return Releases(Workspace(service.config_path)), release


async def test_without_a_preset_git_is_read_and_the_answer_is_redacted_and_bounded(tmp_path, git):
    service = Project("django", tmp_path)
    service.playbook["migrate"] = {"run": ["true"]}
    releases, release = reader(service, "1.0")
    assert "no Git repository that knows 1.0" in (await releases.read_commits(release)).items[0]

    service.write("db/Migrate/1.sql", "ALTER ROLE app; -- password=hunter2\n" + "SELECT 1;\n" * 5000)
    git(tmp_path, "init; add db manage.py; commit -m first; tag v1.0")
    [commits] = (await releases.read_commits(release)).items
    assert all(each in commits for each in ("does not know what was live", "first", "manage.py"))
    [text] = (await releases.read_migrations(release)).items
    assert ("ALTER ROLE app" in text, "hunter2" in text, "manage.py" in text) == (True, False, False)
    assert "[... cut ...]" in text
    assert len(text) < 8100


@pytest.mark.heavy
@pytest.mark.parametrize(("example", "expected"), [("alembic", "create_table"), ("django", "CreateModel")])
async def test_a_preset_gives_the_text_of_what_is_pending_or_was_applied_by_the_run(
    tmp_path, monkeypatch, git, example, expected
):
    monkeypatch.setenv("SHOP_DATABASE", str(tmp_path / "shop.db"))
    service = Project(example, tmp_path)
    git(tmp_path, "init; add .; commit -m first; tag 1.0")
    releases, release = reader(service, "1.0")
    [text] = (await releases.read_migrations(release)).items
    assert expected in text
    await service.says("migrate.run")
    assert (await releases.read_migrations(release.but(applied=(text.partition(":")[0],)))).items == (text,)
    assert "could not be read" in (await releases.read_migrations(reader(service, "9.9")[1])).items[0]
