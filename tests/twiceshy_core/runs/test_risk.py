from datetime import UTC, datetime

import pytest

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.messages.summary import summarise, undo_line
from twiceshy_core.runs import risk
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Report, Risk, Run, Trial
from twiceshy_core.runs.ticket import Ticket

TICKET = Ticket(id="T-1", playbook="shop", environment="staging", revision="r2")
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def playbook(name="chore", about=""):
    return Playbook.model_validate(
        {
            "environments": {"staging": {}},
            "migrate": {"run": ["true"]},
            "deploy": {"run": ["true"]},
            "steps": {name: {"run": ["true"], "about": about}},
            "smoke": {"checks": [{"run": ["true"]}]},
        }
    )


def facts(**known):
    return dict(risk.facts(Risk(live="r1", migrates=True, **known), "r2"))


@pytest.mark.parametrize(
    ("name", "about", "is_backup"),
    [("db_backup", "", True), ("save", "Backs up the database", True), ("drain", "Drains the backlog", False)],
)
def test_a_backup_is_a_step_ahead_of_migrate_that_says_that_it_is_one(name, about, is_backup):
    ahead = risk.assess(Plan(steps=(name, "migrate", "deploy")), playbook(name, about), "r1", None)
    behind = risk.assess(Plan(steps=("migrate", name, "deploy")), playbook(name, about), "r1", None)
    assert (bool(ahead.backups), behind.backups) == (is_backup, ())


def test_what_was_not_read_is_called_unknown():
    assert facts()["Migrations"].startswith("unknown")
    assert facts(database=Schema(unreadable="down"))["Migrations"].startswith("unknown")
    raw = facts(database=Schema(pending=(Migration(name="raw_sql"),)))
    assert raw["Drops"] != "nothing"
    assert "not known whether raw_sql can be reversed" in raw["Way back"]


@pytest.mark.parametrize(("kind", "waits"), [("additive", False), ("destructive", True), ("unknown", True)])
def test_only_an_additive_database_may_be_ahead_unasked(kind, waits):
    ahead = Risk(database=Schema(ahead=(Migration(name="0004", kind=kind),)))
    assert bool(risk.why_approval(Plan(steps=("migrate", "deploy")), playbook(), TICKET, None, ahead)) == waits


def changed(**known):
    run = Run(id="run", ticket=TICKET, lock="shop", status="aborted", **known)
    trial = Trial(number=1, plan=Plan(steps=("migrate", "deploy")), started_at=NOW)
    return dict(summarise(Report(run=run, trials=(trial,))).facts)["Changed"]


def test_a_value_that_reads_as_before_is_not_called_unchanged_data():
    same = {"migrate": "1", "deploy": "1"}
    assert changed(before=same, live=same, undone=("deploy", "migrate", "pause")) == (
        "read as before: migrate, deploy; undone, with no `current` to check it by: pause; "
        "an undo of migrate has run, and what that did to the rows was not checked"
    )
    assert changed(before=same, live={}) == "could not be read: migrate, deploy"


def test_a_rollback_says_whether_the_old_revision_was_checked():
    trial = Trial(number=1, plan=Plan(steps=("deploy",)), started_at=NOW, rolled_back=True, undone=("deploy",))
    assert undo_line(trial) == "rolled back deploy; the old revision was not checked"
    assert undo_line(trial.but(recovered=True)) == "rolled back deploy; the old revision passes its checks"
