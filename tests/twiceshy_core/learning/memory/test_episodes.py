import pytest

from tests.support.samples import TICKET, after_trial, failure, rule, situation
from tests.twiceshy_core.learning.memory.samples import memory
from twiceshy_core.store.runs import Runs


def record(database, playbook, error):
    runs = Runs(database)
    run, _ = runs.admit(TICKET.but(playbook=playbook), "lock")
    failed = after_trial(situation(), failure(error))
    first, second = after_trial(failed, plan=failed.plan_with(rule("pause before migrate"))).trials
    for trial in (first, first.but(lesson="Quiet the exporter."), second):
        runs.save_trial(run.id, trial)
    runs.save(run.but(status="deployed"))


def test_an_episode_tells_what_failed_and_how_the_run_ended(database):
    assert memory(database).episodes("deadlock", "shop") == []
    record(database, "mail", "error: deadlock detected")
    (episode,) = memory(database).episodes("exporters", "shop")
    assert episode.splitlines() == [
        "Ticket: T-1, mail r1 to staging.",
        "Plan of trial 1: migrate → deploy → flags",
        "Failure: migrate exited with code 1: error: deadlock detected",
        "Lesson: Quiet the exporter.",
        "Outcome: deployed; trial 2 passed with pause → migrate → deploy → flags",
    ]


@pytest.mark.parametrize("playbook", ["shop", "mail"])
def test_the_playbook_in_hand_comes_first(database, playbook):
    for name in ("shop", "mail"):
        record(database, name, "error: deadlock detected")
    (episode,) = memory(database).episodes("deadlock", playbook, limit=1)
    assert f"{playbook} r1" in episode
    assert memory(database).episodes("deadlock", playbook, limit=-1) == []


@pytest.mark.parametrize(
    "text",
    ["", '"', "NOT", "NEAR(a b", "tag:* ^x -y", "'; --", "\x00", "\ud800", "日本語 İ ²²", "ab " * 50_000],
    ids=len,
)
def test_a_query_is_only_words(database, text):
    record(database, "shop", "error: deadlock detected")
    assert memory(database).episodes(text, "shop") == []
    assert len(memory(database).episodes(f"deadlock {text}", "shop")) == 1
