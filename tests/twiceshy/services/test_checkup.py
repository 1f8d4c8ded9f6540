"""What `doctor` says of presets."""

import pytest

from tests.support.project import Project
from twiceshy.services.checkup import checkup
from twiceshy_core.workspace import Workspace


@pytest.fixture
def project(tmp_path):
    project = Project("alembic", tmp_path)
    project.playbook["migrate"]["folder"] = "releases/1.0"
    return project


def findings(project):
    project.save()
    workspace = Workspace(project.config_path)
    return [f"{each.status} {each.detail}" for each in checkup("billing", workspace.playbook("billing"), workspace)]


def test_it_looks_for_the_teams_tool_and_for_nothing_that_is_only_text(project):
    project.playbook["migrate"]["tool"] = [".venv/bin/alembic"]
    project.playbook["smoke"]["checks"][0]["has_json"] = {"status": "fine"}
    (problem,) = [each for each in findings(project) if not each.startswith("ok")]
    assert problem.startswith("problem billing: releases/1.0/.venv/bin/alembic is missing (used by migrate.run")


def test_it_says_what_is_live_and_warns_of_environments_that_share_a_database(project):
    project.playbook["environments"]["production"] = project.staging | {"task_queue": "production"}
    project.playbook["environments"]["eu"] = project.staging | {"task_queue": "production"}
    assert findings(project)[-2:] == [
        "ok billing in staging: migrate is at base",
        "warning billing: migrate changes the same thing in production and eu; use {environment} or `vars` in it",
    ]


def test_it_says_what_cannot_be_read(project):
    project.playbook["migrate"]["folder"] = "absent"
    assert "the folder absent does not exist" in findings(project)[-1]


def test_it_warns_of_an_undo_for_migrate_and_not_of_its_absence(project):
    assert not [each for each in findings(project) if each.startswith("warning")]
    project.playbook["migrate"]["undo"] = ["alembic", "downgrade", "{previous}"]
    assert "can destroy rows" in findings(project)[-1]


def test_it_says_why_a_rehearsal_could_not_be_made(project):
    project.playbook["migrate"] = {"run": ["true", "{database}"]}
    project.playbook["environments"]["eu"] = {
        "vars": {"database": "eu.db"},
        "rehearsal": {"create": ["./clone"], "destroy": ["true"], "steps": ["migrate"], "vars": {"database": "b.db"}},
    }
    project.staging["rehearsal"] = {"use": "sqlite"}
    clone, verify, file = [each for each in findings(project) if each.startswith("problem")]
    assert clone.endswith("./clone is missing (used by environments.eu.rehearsal.create)")
    assert "Give `rehearsal` a `verify` command" in verify
    assert file.startswith("problem billing in staging: there is no file")


@pytest.mark.heavy
def test_it_finds_settings_that_ignore_the_rehearsals_variable(project):
    project.staging["rehearsal"] = {"use": "sqlite"}
    env = project.folder / "releases/1.0/migrations/env.py"
    env.write_text(env.read_text().replace('os.environ["DATABASE_URL"]', '"sqlite:///../../staging.db"'))
    size, ignored = findings(project)[-2:]
    assert size.startswith("ok") and "to copy from" in size
    assert "reaches the real database whatever" in ignored
    assert not list(project.folder.glob("twiceshy_copy_*"))
