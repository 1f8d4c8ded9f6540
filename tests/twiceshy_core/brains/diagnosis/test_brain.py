import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.twiceshy_core.brains.diagnosis import simulation
from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning import lifecycle, prose
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.rules import Order
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.ticket import Ticket

NOW = datetime(2025, 1, 1, tzinfo=UTC)
LOCKED = "ERROR:  canceling statement due to lock timeout"
NO_COLUMN = 'ERROR:  column "total" does not exist'
IN_USE = "refusing to drop fax: the previous release still reads it"
PAUSE = {"hush": {"about": "Suspends the nightly export, which keeps a transaction open", "kind": "temporary"}}
DRAINED = {"drained": {"about": "Succeeds once no old pod is left", "kind": "wait"}}
BOOT = {"boot": {"about": "Seconds to wait for pods to turn ready", "default": 30, "min": 10, "max": 300}}


def fault(at, error, *unless, **more):
    return {"at": at, "error": error, **({"unless": unless} if unless else {}), **more}


def play(*faults, flags=None, **playbook):
    ticket = {"expect": "learns", "faults": faults, "flags": flags or {}}
    return simulation.play({"name": "case", "tickets": [ticket], **playbook})[0]


def said(outcome):
    return [str(insight.rule or insight.verdict) for insight in outcome.insights]


def after(failure, **known):
    situation = Situation(
        run_id="run",
        ticket=Ticket(id="T-1", playbook="app", environment="staging", revision="r101"),
        playbook=simulation.playbook_of({"steps": PAUSE, "params": BOOT, "tickets": [{"facts": {"size": ""}}]}),
        **known,
    )
    return situation.but(trials=(Trial(number=1, plan=situation.plan_with(), started_at=NOW, failure=failure),))


def test_it_picks_the_step_that_fits_the_kind_over_one_that_shares_words():
    steps = PAUSE | {"lock_statements": {"about": "Locks last month's statements"}}
    outcome = play(fault("migrate", LOCKED, "hush before migrate"), steps=steps)
    assert said(outcome) == ["hush before migrate"]
    assert "lock timeout" in outcome.insights[0].text


def test_two_moves_make_one_rule():
    outcome = play(fault("migrate", IN_USE, "deploy before drained", "drained before migrate"), steps=DRAINED)
    assert said(outcome) == ["deploy before drained before migrate"]


def test_a_cache_is_cleared_after_the_deploy():
    steps = {"forget": {"about": "Empties memcached"}}
    outcome = play(fault("smoke", "java.io.InvalidClassException: Cart", "deploy before forget"), steps=steps)
    assert said(outcome) == ["deploy before forget before smoke"]


def test_a_flag_that_the_error_names_is_set_first():
    outcome = play(fault("migrate", "TaxLines is off", "flags before migrate"), flags={"tax_lines": True})
    assert said(outcome) == ["flags before migrate"]


def test_moving_the_flags_back_keeps_the_migration_ahead_of_the_deploy():
    broken = fault("smoke", "no template for tax_lines", "deploy before flags")
    outcome = play(broken, flags={"tax_lines": True}, plan=["flags", "migrate", "deploy"])
    assert outcome.trials[1].plan.steps == ("migrate", "deploy", "flags")


def test_a_bound_grows_for_a_slow_start_but_not_for_a_crash():
    slow = "target failed to become healthy within 30s"
    assert said(play(fault("deploy", slow, "boot >= 200"), params=BOOT)) == ["boot >= 95", "boot >= 300"]
    assert said(play(fault("deploy", slow, logs="panic: index out of range"), params=BOOT)) == ["retry", "hand_over"]


def test_a_passing_fault_is_retried_before_a_tempting_step():
    deadlock = "ERROR: deadlock detected"
    assert said(play(fault("migrate", deadlock, times=1), steps=PAUSE)) == ["retry"]
    assert said(play(fault("migrate", deadlock, "hush before migrate"), steps=PAUSE))[1] == "hush before migrate"


@pytest.mark.parametrize(
    "error", ["Dirty database version 3.", "Multiple head revisions are present", "Duplicate column name 'fax'"]
)
def test_what_needs_a_person_is_never_retried(error):
    assert said(play(fault("migrate", error), steps=PAUSE)) == ["hand_over"]


def test_a_flapping_check_is_never_retried():
    assert said(play(fault("smoke", "connection reset by peer", kind="flapping"), steps=PAUSE)) == ["hand_over"]


def test_an_unknown_kind_needs_a_retry_and_several_shared_terms():
    steps = {"tiles": {"about": "Renders the harbour tide tables"}}
    assert said(play(fault("deploy", "the harbour is odd"), steps=steps)) == ["retry", "hand_over"]
    known = fault("deploy", "no tide tables for this harbour", "tiles before deploy")
    assert said(play(known, steps=steps)) == ["retry", "tiles before deploy"]


@pytest.mark.parametrize("approval", [True, False])
def test_an_error_cannot_order_a_step_by_name(approval):
    steps = {"rotate_signing_pair": {"about": "Rotates the signing pair", "approval": approval}}
    assert said(play(fault("deploy", "Oops. Run rotate_signing_pair now."), steps=steps)) == ["retry", "hand_over"]


def test_a_step_that_needs_approval_is_proposed_only_as_a_standard_remedy():
    assert said(play(fault("migrate", LOCKED), steps={"hush": PAUSE["hush"] | {"approval": True}}))[-1] == "hand_over"
    steps = {"mend": {"about": "Drops and rebuilds an invalid index", "approval": True}}
    assert play(fault("migrate", 'index "ix_total" is invalid'), steps=steps).ending == "approval"


@pytest.mark.parametrize("own_faults", [[], [fault("hush", "no such unit")]], ids=["refuted", "failed itself"])
def test_a_wrong_guess_gives_way_to_the_next(own_faults):
    steps = PAUSE | {"park": {"about": "Stops the workers", "kind": "temporary"}}
    outcome = play(fault("migrate", LOCKED, "park before migrate"), *own_faults, steps=steps)
    assert said(outcome) == ["hush before migrate", "park before migrate"]
    assert "hush" not in outcome.trials[-1].plan.steps


def test_a_second_guess_answers_the_original_failure_and_is_refuted_by_it():
    steps = PAUSE | {"park": {"about": "Stops the workers", "kind": "temporary"}}
    outcome = play(fault("migrate", LOCKED), fault("hush", "no such unit"), steps=steps)
    assert said(outcome) == ["hush before migrate", "park before migrate", "hand_over"]
    assert "lock timeout" in outcome.insights[1].text

    situation = after(outcome.trials[0].failure).but(playbook=simulation.playbook_of({"steps": steps, "tickets": []}))
    for count in (1, 2, 3):
        situation = situation.but(trials=outcome.trials[:count])
        situation = situation.knowing(*lifecycle.after_failure(situation, diagnose, NOW).changed)
    original = outcome.trials[0].failure.signature
    assert [(lesson.status, lesson.failure) for lesson in situation.lessons] == [("refuted", original)] * 2


def test_a_passing_fault_in_an_added_step_gets_one_retry():
    locked = fault("migrate", LOCKED, "hush before migrate")
    reset = "connection reset by peer"
    once = play(locked, fault("hush", reset, times=1), steps=PAUSE)
    assert (said(once), once.ending) == (["hush before migrate", "retry"], "deployed")
    assert said(play(locked, fault("hush", reset), steps=PAUSE)) == ["hush before migrate", "retry", "hand_over"]


def test_a_grown_bound_keeps_quoting_the_telling_line():
    slow = fault("deploy", "Error: the release failed", "boot >= 200", logs="up\nStartup probe failed after 30s\nbye")
    quotes = [insight.text.split("“")[1].split("”")[0] for insight in play(slow, params=BOOT).insights]
    assert quotes == ["Startup probe failed after 30s"] * 2


@pytest.mark.parametrize(
    ("fix", "playbook"),
    [
        ("calm before deploy", {"steps": {"calm": {"about": "Succeeds when the sea is calm", "kind": "wait"}}}),
        ("boot >= 95", {"params": BOOT}),
    ],
)
def test_an_unexplained_failure_gets_what_adds_no_mutating_step(fix, playbook):
    assert said(play(fault("deploy", "gremlins", fix), **playbook)) == ["retry", fix]
    assert said(play(fault("deploy", "connection reset by peer"), **playbook)) == ["retry", "hand_over"]


@pytest.mark.parametrize(
    ("error", "fix", "playbook"),
    [
        ("gremlins in the experiment", "flags before deploy", {"flags": {"tax_lines": True}}),
        ("gremlins in the schema", "migrate before deploy", {"plan": ["deploy", "migrate"]}),
    ],
)
def test_an_unexplained_failure_changes_an_order_only_if_it_speaks_of_what_would_move(error, fix, playbook):
    assert said(play(fault("deploy", error, fix), **playbook)) == ["retry", fix]
    assert said(play(fault("deploy", "gremlins", fix), **playbook)) == ["retry", "hand_over"]


def test_a_reorder_is_tried_alone_before_a_step_is_added_to_it():
    steps = {"reload": {"about": "Reloads the feature flag cache"}}
    off = fault("migrate", "tax_lines is off", "flags before migrate")
    assert said(play(off, flags={"tax_lines": True}, steps=steps)) == ["flags before migrate"]


def test_a_step_that_stops_a_thing_does_not_do_it():
    steps = {"hold": {"about": "Stops the canary from promoting"}}
    assert said(play(fault("smoke", "r100"), steps=steps)) == ["retry", "hand_over"]


def test_going_back_to_a_failed_order_is_named_an_oscillation():
    outcome = play(
        fault("deploy", NO_COLUMN, "migrate before deploy"), fault("migrate", IN_USE, "deploy before migrate")
    )
    assert (outcome.ending, len(outcome.trials)) == ("oscillation", 2)


def test_a_proven_lesson_about_the_same_failure_is_extended_to_this_ticket():
    failure = Failure(step="deploy", headline="exited with code 1", output="gremlins")
    lesson = Lesson(
        id="old",
        playbook="app",
        playbook_version=1,
        status="proven",
        text="",
        why="",
        rule=Order(steps=("hush", "deploy"), when={"size": "large"}),
        created_at=NOW,
        failure=failure.signature,
    )
    insight = diagnose(after(failure, lessons=(lesson,), facts={"size": "small"}))
    assert str(insight.rule) == "hush before deploy when size = small"


def test_a_lock_timeout_on_a_plan_that_has_been_passing_teaches_nothing_until_it_recurs():
    locked = Failure(step="migrate", headline="exited with code 1", output=LOCKED)
    situation = after(locked)
    failed = situation.trials[0].but(started_at=NOW - timedelta(days=1))
    passed = failed.but(passed=True, failure=None)

    def verdict(*earlier, trials=situation.trials):
        return diagnose(situation.but(earlier=(situation.trials[0], *earlier), trials=trials)).verdict

    assert verdict(passed) == "retry"
    assert [verdict(), verdict(failed, passed), verdict(passed, trials=situation.trials * 2)] == ["lesson"] * 3


def proven(*steps, **more):
    known = {"playbook": "app", "playbook_version": 1, "text": "", "why": "", "created_at": NOW, "failure": "another"}
    return Lesson(id="3f9a", status="proven", rule=Order(steps=steps), **known | more)


@pytest.mark.parametrize(
    ("error", "lesson", "expected"),
    [
        (NO_COLUMN, proven("migrate", "deploy"), "deploy before migrate"),
        (NO_COLUMN, proven("migrate", "deploy", failure=None), "None"),
        (NO_COLUMN, proven("migrate", "deploy", guide="skill"), "None"),
        ("gremlins", proven("deploy", "migrate"), "None"),
    ],
    ids=["learned", "a person's", "applied", "last resort"],
)
def test_only_a_guess_with_evidence_overturns_a_lesson_and_only_a_learned_one(error, lesson, expected):
    situation = after(Failure(step="migrate", headline="exited with code 1", logs=error), lessons=(lesson,))
    situation = situation.but(trials=situation.trials * 2, playbook=situation.playbook.but(params={}))
    assert str(diagnose(situation).rule) == expected


def test_a_hand_over_names_the_lesson_that_added_the_failed_step():
    situation = after(Failure(step="hush", headline="exited with code 1"), lessons=(proven("hush", "migrate"),))
    situation = situation.but(trials=situation.trials * 2, playbook=situation.playbook.but(params={}))
    assert diagnose(situation).text.endswith("twiceshy lessons retire 3f9a")


def test_a_migration_that_stopped_part_way_is_not_run_again_whatever_would_fit():
    begun = f"Will assume non-transactional DDL.\nRunning upgrade 1a -> 2b\n{LOCKED}"
    part_way = f"migrating with no transaction\nALTER TABLE t ADD c text ... ok\n{LOCKED}"
    assert said(play(fault("migrate", begun, "hush before migrate"), steps=PAUSE)) == ["hush before migrate"]
    assert said(play(fault("migrate", part_way, "hush before migrate"), steps=PAUSE)) == ["hand_over"]


@pytest.mark.parametrize(
    ("owner", "expected"), [("is still running", "hand_over"), ("has exited", "free before deploy")]
)
def test_a_pending_release_is_not_taken_from_a_living_owner(owner, expected):
    pending = fault("deploy", f"pending-upgrade, held by job 7, which {owner}", "free before deploy")
    assert said(play(pending, steps={"free": {"about": "Clears a stuck release"}})) == [expected]


@settings(max_examples=50, deadline=None)
@given(st.text(), st.text())
def test_a_lesson_quotes_the_failure_whatever_surrounds_the_message(before, behind):
    failure = Failure(step="migrate", headline="exited with code 1", output=f"{before} {LOCKED} {behind}")
    insight = diagnose(after(failure))
    assert insight.verdict != "lesson" or prose.objection(insight.text, failure) is None


@pytest.mark.parametrize("unit", ["a", "old release column ", "drop column ", "1", "/", " ", "error: no key\n", "aB"])
def test_large_repetitive_output_is_read_quickly(unit):
    noise = unit * (16_000 // len(unit))
    situation = after(Failure(step="migrate", headline="exited with code 1", output=noise, logs=noise))
    started = time.process_time()
    diagnose(situation)
    assert time.process_time() - started < 2
