"""What a run does about a preset's migrations, with the real Alembic on SQLite."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from aiohttp import web

from activities.notify.messages import headline
from tests.support.project import EXAMPLES
from tests.support.service import step
from twiceshy.services.run_json import as_json
from twiceshy_core.config.presets.migrations import reversal
from twiceshy_core.messages.summary import summarise, trial_line
from workflows.deploy import details

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]

NOTES = ("notes", "op.create_table('notes', sa.Column('text', sa.Text))", "op.drop_table('notes')")
DROP = ("drop", "op.drop_column('invoices', 'total')", "op.add_column('invoices', sa.Column('total', sa.Integer))")


@pytest.fixture(autouse=True)
def alembic(service):
    service.config["trials"]["max"] = 1
    service.playbook["migrate"] = {
        "use": "alembic",
        "folder": "releases/{revision}",
        "env": {"DATABASE_URL": f"sqlite:///{service.folder}/shop.db"},
    }
    service.playbook |= {"facts": {"migration": ["true"]}, "logs": ["true"]}  # the preset's would each start Alembic
    for name in ("r1", "r2", "r3"):
        shutil.copytree(EXAMPLES / "alembic/releases/1.0", service.folder / "releases" / name)


def make_r1_live(service):
    variables = os.environ | service.playbook["migrate"]["env"]
    subprocess.run(["alembic", "upgrade", "head"], cwd=service.folder / "releases/r1", env=variables, check=True)
    service.put(deploy="r1")


def add(service, revision, name, up, down):
    script = f"import sqlalchemy as sa\nfrom alembic import op\nrevision = {name!r}\ndown_revision = 'invoices'\n"
    script += f"def upgrade():\n    {up}\ndef downgrade():\n    {down}\n"
    (service.folder / f"releases/{revision}/migrations/versions/{name}.py").write_text(script)


def sql(service, statement, file="shop.db"):
    with closing(sqlite3.connect(service.folder / file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def tables(service):
    return {name for (name,) in sql(service, "select name from sqlite_master where type = 'table'")}


def breaks(service, revision):
    service.health = lambda live: web.Response(text=live, status=500 if live == revision else 200)


def said(report):
    return dict(summarise(report).facts)


async def fail_with_a_note_written(team, service):
    add(service, "r2", *NOTES)
    breaks(service, "r2")
    service.hook("undo-deploy", "python -c \"import sqlite3 as s; s.connect('shop.db', isolation_level=None)"
                 ".execute('insert into notes values (1)')\"")  # fmt: skip
    make_r1_live(service)
    return await team.run(2)


async def test_rows_written_during_a_failed_trial_survive_and_older_code_goes_onto_the_additive_schema(team, service):
    report = await fail_with_a_note_written(team, service)
    assert (service["deploy"], sql(service, "select text from notes")) == ("r1", [("1",)])
    assert "rolled back deploy; left migrate (notes) applied" in trial_line(report.trials[0])
    assert said(report)["Migrations applied"] == "notes"

    assert (await team.answer(report.run.id, "abort")).run.applied == ("migrate",)
    onto = await team.run(3)
    assert (onto.run.status, onto.run.questions) == ("deployed", ())
    assert said(onto)["Database ahead"] == "r3 lacks notes (additive)"
    assert sql(service, "select text from notes") == [("1",)]


@pytest.mark.exhaustive
async def test_a_person_can_reverse_them_after_several_trials(team, service):
    first = await fail_with_a_note_written(team, service)
    again = await team.answer(first.run.id, "resume")
    assert (len(again.trials), again.trials[1].migrations) == (2, ())
    assert (await team.decide(first.run.id, "abort", reverse=True, keep=True)).refusal
    report = await team.answer(first.run.id, "abort", reverse=True)
    assert (report.run.status, report.run.migrations, report.run.applied) == ("aborted", (), ())
    assert tables(service) == {"alembic_version", "invoices"}
    assert "what that did to the rows was not checked" in said(report)["Changed"]


async def test_the_undo_in_a_snapshot_of_0_3_0_is_not_run_by_itself(team, service):
    service.playbook["migrate"]["undo"] = ["true"]
    playbook = team.workspace.config.playbooks["shop"]
    object.__setattr__(playbook.migrate, "undo", reversal(playbook.migrate))
    report = await fail_with_a_note_written(team, service)
    assert (sql(service, "select text from notes"), report.run.can_reverse) == ([("1",)], True)


@pytest.mark.exhaustive
async def test_a_trial_that_had_nothing_to_migrate_leaves_nothing_applied(team, service):
    breaks(service, "r2")
    make_r1_live(service)
    report = await team.run(2)
    assert (report.run.applied, report.trials[0].kept) == ((), ())
    assert "no migrations" in (await team.decide(report.run.id, "abort", reverse=True)).refusal


@pytest.mark.exhaustive
async def test_a_drop_that_breaks_the_old_revision_goes_to_a_person_and_is_named(team, service):
    def health(live):
        has_total = "total" in str(sql(service, "select sql from sqlite_master"))
        return web.Response(text=live, status=200 if has_total else 500)

    add(service, "r2", *DROP)
    service.health = health
    make_r1_live(service)
    report = await team.run(2)
    assert report.run.question.reason == "unsafe_state"
    assert "dropped column invoices.total" in report.run.question.why
    assert "column invoices.total (in drop)" in said(report)["Dropped"]
    assert "rolled back" not in trial_line(report.trials[0])


async def test_every_approval_shows_the_risk_and_older_code_waits_for_one(team, service, twiceshy):
    add(service, "r2", *DROP)
    service.playbook["steps"]["save"] = step("save", about="Takes a backup of the database", approval=True)
    service.playbook["plan"] = ["save", "migrate", "deploy"]
    make_r1_live(service)
    planned = await twiceshy("plan", service.ticket(2))
    waiting = await team.run(2)
    slack = json.dumps(headline(waiting, {}, []).blocks, ensure_ascii=False)
    for shown in (planned.out, (await twiceshy("show", "T-2")).out, details.current(waiting), slack):
        for words in ("r1 → r2", "drop (not additive)", "column invoices.total", "stay applied", "save runs ahead"):
            assert words in shown
    assert as_json(waiting)["risk"]["pending"][0]["drops"] == ("column invoices.total",)

    await team.answer(waiting.run.id, "approve")
    older = await team.run(3)
    assert "The database has drop, which r3 lacks" in older.run.question.why
    assert service["deploy"] == "r2"


@pytest.mark.exhaustive
async def test_an_approval_does_not_cover_a_migration_that_arrived_while_it_waited(team, service):
    service.playbook["deploy"]["approval"] = True
    run_id = (await team.run(1)).run.id
    add(service, "r1", *DROP)
    report = await team.answer(run_id, "approve")
    assert (report.run.question.id, service.ledger) == ("q2", [])
    assert "column invoices.total" in said(report)["Drops"]


@pytest.mark.exhaustive
async def test_a_kept_migration_whose_file_has_changed_goes_to_a_person(team, service):
    failed = await fail_with_a_note_written(team, service)
    await team.answer(failed.run.id, "abort")
    add(service, "r3", "notes", "op.create_table('notes', sa.Column('body', sa.Text))", "pass")
    report = await team.run(3)
    assert "left notes applied, and the file has changed" in report.run.question.why
    assert (await team.answer(report.run.id, "approve")).run.status == "deployed"
    assert (await team.run(4, revision="r3")).run.questions == ()


@pytest.mark.exhaustive
async def test_pending_work_behind_a_head_that_the_revision_lacks_goes_to_a_person(team, service):
    failed = await fail_with_a_note_written(team, service)
    await team.answer(failed.run.id, "abort")
    add(service, "r3", *DROP)
    report = await team.run(3)
    assert (report.run.question.reason, report.trials) == ("no_fix", ())
    assert "cannot apply drop" in report.run.question.why


async def test_a_retry_does_not_overwrite_the_backup_that_has_the_dropped_data(team, service):
    add(service, "r1", *DROP)
    service.config["trials"]["max"] = 2
    service.playbook["steps"]["backup"] = {"run": ["./ops", "run", "backup"]}
    service.playbook["plan"] = ["backup", "migrate", "deploy"]
    service.hook("run-deploy", "[ -f tried ] || { touch tried; echo connection reset by peer >&2; exit 1; }")
    assert (await team.run(1)).run.status == "deployed"
    assert service.ledger == ["run backup", "run deploy r1", "run deploy r1"]


@pytest.mark.exhaustive
async def test_a_migration_that_an_earlier_step_brings_is_approved_before_it_runs(team, service):
    add(service, "r2", *DROP)
    service.playbook["steps"]["fetch"] = {"run": ["cp", "-r", "releases/r2/migrations", "releases/r1"]}
    service.playbook["plan"] = ["fetch", "migrate", "deploy"]
    service.playbook["deploy"]["approval"] = True
    run_id = (await team.run(1)).run.id
    report = await team.answer(run_id, "approve")
    assert ("column invoices.total" in said(report)["Drops"], "invoices" in tables(service)) == (True, False)
    assert (await team.answer(run_id, "approve")).run.status == "deployed"


async def test_half_applied_work_is_not_called_reversed_and_no_later_ticket_repeats_it_unasked(team, service):
    work = "op.execute('insert into invoices (total) values (5)'); op.execute('COMMIT'); raise RuntimeError('no')"
    add(service, "r1", "partial", work, "pass")
    first = await team.run(1)
    aborted = await team.answer(first.run.id, "abort", reverse=True)
    assert "half applied is still there" in aborted.run.doing
    assert aborted.run.applied == ("migrate",)
    second = await team.run(2, revision="r1")
    assert ("left partial half applied" in second.run.question.why, second.trials) == (True, ())


@pytest.mark.exhaustive
async def test_one_failed_check_beforehand_does_not_excuse_what_a_drop_breaks(team, service):
    add(service, "r1", *DROP)
    service.health = lambda live: web.Response(status=500)
    assert (await team.run(1)).run.question.reason == "unsafe_state"


@pytest.mark.parametrize("is_read", [True, pytest.param(False, marks=pytest.mark.exhaustive)])
async def test_a_drop_waits_for_approval_if_the_live_revision_fails_on_the_migrated_copy(team, service, copy, is_read):
    def health(live):
        columns = sql(service, "select name from pragma_table_info('invoices')", "copy/state/shop.db")
        return web.Response(text=live, status=500 if is_read and live == "r1" and ("total",) not in columns else 200)

    add(service, "r2", *DROP)
    make_r1_live(service)
    service.hook("create", "cp shop.db copy/state/")
    service.playbook["migrate"]["env"] = {"DATABASE_URL": "{database}"}
    service.playbook["environments"]["staging"]["vars"]["database"] = f"sqlite:///{service.folder}/shop.db"
    copy.rehearsal["vars"]["database"] = f"sqlite:///{copy.folder}/state/shop.db"
    copy.health = health

    report = await team.run(2)

    assert copy.ledger == ["run deploy r2", "run deploy r1"]
    if is_read:
        assert (report.run.question.reason, report.trials, service.ledger) == ("approval", (), [])
        assert "the live revision, r1, failed after the migrations: smoke GET" in report.run.question.why
        assert "answered 500" in as_json(report)["rehearsals"][0]["breaks_live"]
        assert sql(service, "select total from invoices") == []
        report = await team.answer(report.run.id, "approve")
    assert (report.run.status, len(report.rehearsals), len(report.run.questions)) == ("deployed", 1, is_read)
