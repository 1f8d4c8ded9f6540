"""What is made of the real squawk's report."""

import sys

import pytest

from activities.checks import squawk
from activities.checks.schemas import Schemas
from twiceshy_core.runs.migrations import Inspection
from twiceshy_core.runs.verdicts import PendingSql, Squawk
from twiceshy_core.workspace import Workspace

INDEX = PendingSql(name="a1", sql="CREATE INDEX i ON orders (id) WHERE note = 'private';")


@pytest.fixture
def workspace(service):
    return Workspace(service.config_path)


async def test_it_names_each_findings_migration_and_what_it_could_not_read(workspace):
    harmless = PendingSql(name="a2", sql="CREATE TABLE notes (id serial, text varchar(9));", gap="it runs code")
    found = await squawk.read([INDEX, harmless, PendingSql(name="a3", sql="this is no SQL;")], workspace)
    assert [(each.migration, each.sql) for each in found.findings] == [
        ("a1", "CREATE INDEX i ON orders (id) WHERE note = ?;")
    ]
    assert found.gaps == ("The SQL of a2 could not all be produced: it runs code", "It could not parse the SQL of a3")


async def test_a_team_can_leave_out_a_rule_or_turn_it_off(workspace):
    assert (await Schemas(workspace)._outlook(Inspection(sql=(INDEX,)), ("squawk",))).squawk is None
    settings = workspace.folder / ".squawk.toml"
    settings.write_text('excluded_rules = ["require-concurrent-index-creation"]')
    assert await squawk.read([INDEX], workspace) == Squawk()
    settings.write_text("this is no TOML")
    assert (await squawk.read([INDEX], workspace)).gaps[0].startswith("It gave no report")


async def test_it_is_said_when_squawk_is_absent(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert "not installed" in (await squawk.read([INDEX], workspace)).gaps[0]
