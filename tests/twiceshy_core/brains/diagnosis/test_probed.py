"""What the rules brain makes of a probe's output."""

from datetime import UTC, datetime

import pytest

from tests.twiceshy_core.brains.diagnosis.simulation import playbook_of
from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.brains.diagnosis.causes import likely_cause
from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning import lifecycle
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probe_results import ProbeResult
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.ticket import Ticket

NOW = datetime(2030, 1, 1, tzinfo=UTC)
BLOCKER = """\
 pid |        state        |   age
-----+---------------------+---------
 812 | idle in transaction | 00:41:07
(1 row)"""
STEPS = {
    "pause_mailer": {"about": "Pauses the mailer worker", "kind": "temporary"},
    "pause_exporter": {"about": "Pauses the exporter worker", "kind": "temporary"},
}


def failed(printed, output="migration 0007 failed", about="", **fields):
    probe = ProbeResult(name="look", about=about, output=printed)
    return Failure(step="migrate", headline="exited with code 1", output=output, probes=(probe,)).but(**fields)


def kinds(failure):
    reading = symptoms.read(failure, (), ())
    return [each.kind.name for each in (*reading.symptoms, *reading.hints)]


def situation(failure, **case):
    playbook = playbook_of({"tickets": [], "steps": STEPS} | case)
    before = Situation(
        run_id="run", ticket=Ticket(id="T", playbook="shop", environment="staging", revision="r1"), playbook=playbook
    )
    return before.but(trials=(Trial(number=1, plan=before.plan_with(), started_at=NOW, failure=failure),))


@pytest.mark.parametrize(
    "printed",
    [
        "",
        " pid | blocking pid | lock timeout | deadlock\n-----+--------------+--------------+---------\n(0 rows)",
        " invalid_index\n---------------\n(0 rows)",
        " index | indisvalid\n-------+-----------\n orders_pkey | t\n(1 row)",
        "+----+------------------+\n| id | blocking session |\n+----+------------------+\n| 7  | NULL             |",
        "NAME    STATUS    OOMKILLED   CRASHLOOPBACKOFF\nweb-1   Running   false       0",
        "pid,blocking_session,deadlock,lock_timeout",
        "pid\tidle in transaction\tdeadlock\n12\tf\t0",
        "No long-running transactions, and no invalid indexes found.",
        "0 sessions idle in transaction",
        "Long-running transactions:\n(none)\n\nInvalid indexes:",
        "== Deadlocks detected ==\nnone",
        "invalid indexes: none; deadlocks: 0; errors: 0",
        '{"OOMKilled": false, "Error": "", "Status": "running"}',
        "lock_timeout = 30s\nstatement_timeout: 60000",
        "replication lag: 0.2s\ndisk usage: 41%",
        "nothing is blocked by session locks",
        "No resources found in billing namespace.",
        "disk: 97% free\nmemory: 1.9/64 GiB\nconnections: 0/100",
        "no session holds a lock on orders",
        "blocked by: {}\nblocking sessions: 0",
        "deadlocks: 12\ncache hit ratio: 0.99",
    ],
)
def test_a_probe_that_shows_nothing_wrong_changes_nothing(printed):
    assert kinds(failed(printed, about="Sessions that hold locks, and invalid indexes")) == kinds(failed("", probes=()))


@pytest.mark.parametrize(
    ("printed", "kind"),
    [
        (BLOCKER, "lock_wait"),
        ("no deadlocks; pid 812 is idle in transaction for 41 min", "lock_wait"),
        (" invalid_index\n---------------\n orders_id\n(1 row)", "invalid_index"),
        ("NAME    STATUS      RESTARTS\nweb-1   OOMKilled   4", "out_of_memory"),
        ("Pod web-1 is Pending. Unschedulable: 0/3 nodes are available: 3 Insufficient cpu.", "no_capacity"),
        ("/var/lib/postgresql: No space left on device", "disk_full"),
        ("disk usage: 99%", "disk_full"),
        ("replication lag: 340s", "replica_lag"),
        ("/dev/xvda1  7.7G  7.6G  12M  99% /", "disk_full"),
        ("used 498 of 500 connections", "connections_exhausted"),
        ("memory: 510Mi/512Mi", "out_of_memory"),
        ("-[ RECORD 1 ]---+-----\nwait_event_type | Lock\npid             | 7", "lock_wait"),
        ("NAMES   STATUS\nweb     Restarting (1) 4 seconds ago", "crash_loop"),
    ],
)
def test_a_probe_names_the_cause_that_the_error_does_not(printed, kind):
    assert kinds(failed(printed))[0] == kind


def test_an_error_that_names_its_cause_outweighs_a_probe_about_something_else():
    error = 'ERROR: type "citext" does not exist'
    assert kinds(failed(BLOCKER, error)) == kinds(failed("", error))
    assert kinds(failed(BLOCKER, "ERROR: canceling statement due to statement timeout"))[0] == "lock_wait"


def test_how_a_probe_itself_failed_is_no_evidence():
    broken = ProbeResult(name="look", problem="exited with code 1: No space left on device")
    assert kinds(failed("", probes=(broken,))) == kinds(failed(""))


@pytest.mark.parametrize("worker", ["mailer", "exporter"])
def test_the_holder_that_a_probe_shows_chooses_the_step(worker):
    failure = failed(f"812 {worker} has orders for 41 min", "ERROR: lock timeout", about="Who holds locks")
    assert str(diagnose(situation(failure)).rule) == f"pause_{worker} before migrate"


def test_a_lesson_may_quote_a_probe_and_the_hand_over_names_it():
    failure = failed(BLOCKER)
    insight = lifecycle.after_failure(situation(failure), diagnose, NOW).insight
    assert (insight.verdict, "idle in transaction" in insight.text) == ("lesson", True)
    assert (
        likely_cause(failure, ()).evidence == "from the probe look: pid: 812, state: idle in transaction, age: 00:41:07"
    )
    assert failure.signature == failed("(0 rows)").signature


def test_no_parameter_of_a_step_that_never_ran_is_blamed_for_its_precheck():
    params = {"lock_timeout": {"about": "Seconds to wait for a lock", "default": 5, "min": 1, "max": 60}}
    failure = failed("", "A long-running transaction holds a lock on orders")
    assert diagnose(situation(failure, steps={}, params=params)).verdict == "lesson"
    assert diagnose(situation(failure.but(precheck="locks"), steps={}, params=params)).verdict == "retry"
    assert diagnose(situation(failure.but(precheck="quiet", step="precheck"), params=params)).verdict == "retry"
