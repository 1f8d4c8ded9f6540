import pytest

from tests.twiceshy_core.brains.diagnosis import simulation
from tests.twiceshy_core.brains.diagnosis.test_brain import (
    DRAINED,
    IN_USE,
    LOCKED,
    NO_COLUMN,
    NOW,
    after,
    fault,
    play,
    said,
)
from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.runs.failures import Failure

CODE_FIRST = "deploy before migrate"


@pytest.mark.parametrize(
    ("error", "logs"),
    [
        (LOCKED, "Migrations not applied: 0002_tax"),
        ("gremlins", "Migrations not applied: none"),
        (f"Applying shop.0003_remove_field_fax...\n{LOCKED}\n[SQL: ALTER TABLE shop DROP COLUMN fax]", ""),
        (NO_COLUMN, ""),
        (f"ALTER TABLE shop DROP COLUMN total;\n{NO_COLUMN}", ""),
        ('ERROR: column "tax" contains null values', ""),
        ("error: cannot fetch the migrations: 404", ""),
        ("NameError: uninitialized constant AddTax", ""),
        ("ERROR: cannot drop table fees because other objects depend on it", ""),
        ("error: remote is still in use by process 12", ""),
        (f"{LOCKED}\nDETAIL: session 12 is still writing to orders", ""),
    ],
)
def test_code_does_not_go_first_merely_because_the_migration_failed(error, logs):
    outcome = play(fault("migrate", error, CODE_FIRST, logs=logs), steps=DRAINED)
    assert not any(trial.plan.deploys_first for trial in outcome.trials)


@pytest.mark.parametrize(
    ("at", "error", "logs"),
    [
        ("migrate", IN_USE, ""),
        ("migrate", "error: column orders.fax is still in use", ""),
        ("migrate", "the check after the migration failed", NO_COLUMN),
        ("migrate", f"web-1 answers 500: {NO_COLUMN}", ""),
        ("deploy", "the rollout was not started", NO_COLUMN),
    ],
)
def test_it_does_when_the_running_code_reads_what_the_migration_drops(at, error, logs):
    outcome = play(fault(at, error, CODE_FIRST, logs=logs))
    assert (said(outcome)[-1], outcome.ending) == (CODE_FIRST, "deployed")


def test_it_never_goes_ahead_of_an_additive_migration():
    ticket = {
        "expect": "hands_over",
        "faults": [fault("migrate", IN_USE, CODE_FIRST)],
        "facts": {"migration": "additive"},
    }
    [outcome] = simulation.play({"name": "case", "tickets": [ticket]})
    assert outcome.right
    assert f"`{CODE_FIRST}` was ruled out" in outcome.insights[-1].ruled_out


def rule_after(failure, plan=()):
    situation = after(failure)
    playbook = situation.playbook.but(plan=plan, params={})
    trial = situation.trials[0].but(plan=situation.but(playbook=playbook).plan_with(), started_at=NOW)
    return str(diagnose(situation.but(playbook=playbook, trials=(trial, trial))).rule)


def test_an_error_that_was_logged_before_the_trial_changes_no_order():
    failure = Failure(step="deploy", headline="exited with code 1", output="gremlins", logs=NO_COLUMN)
    assert rule_after(failure, ("deploy", "migrate")) == "migrate before deploy"
    assert rule_after(failure.but(old_lines=(0,)), ("deploy", "migrate")) == "None"
    assert rule_after(failure) == CODE_FIRST
    assert rule_after(failure.but(recurring_lines=(0,))) == "None"


def test_nor_does_the_name_of_a_check():
    failure = Failure(step="smoke", headline="GET /pending-migration/no such table answered 500", code=500)
    assert rule_after(failure, ("deploy", "migrate")) == "None"


@pytest.mark.parametrize(("logs", "trials"), [("KeyError: 'MAIL_API_KEY'", 1), ("gremlins", 2)])
def test_users_do_not_meet_a_release_again_whose_logs_name_a_lasting_cause(logs, trials):
    outcome = play(fault("smoke", "", logs=logs))
    assert len(outcome.trials) == trials
