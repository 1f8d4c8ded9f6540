import pytest

from tests.support.service import step

pytestmark = pytest.mark.usefixtures("commands")


@pytest.fixture
def commands(service):
    service.playbook["flags"] = {
        "use": "command",
        "read": ["./ops", "read", "{flag}"],
        "enable": ["./ops", "run", "{flag}"],
        "disable": ["./ops", "undo", "{flag}"],
        "may_set": ["*"],
    }


async def test_each_answer_is_told_from_the_others(call, service):
    service.put(a=" ON\r\n", b="false", c="missing", d="Archived", e="", f="offline")
    state = await call("read_flags", **dict.fromkeys("abcdefg", True))
    assert list(map(state.said, "abcdefg")) == ["on", "off", "missing", "archived", *["unreadable"] * 3]


async def test_a_read_that_fails_is_an_outage_whatever_it_printed(call, service):
    service.hook("read-a", "echo off; echo 'no route, password=hunter22' >&2; exit 7")
    failure = (await call("read_flags", a=True)).failure
    assert (failure.kind, failure.headline) == ("outage", "flags.read exited with code 7 for a")
    assert failure.output == "off\nno route, password=[redacted]"


async def test_an_undo_restores_all_that_it_can_and_creates_nothing(call, service):
    service.put(gone="missing", stuck="on", same="off", moved="on")
    service.fail("undo-stuck", "error: locked")
    outcome = await call("set_flags", gone=False, stuck=False, same=False, moved=False)
    assert outcome.failure.headline == "the flag gone does not exist"
    assert service.ledger == ["undo stuck", "undo moved"]


@pytest.mark.parametrize(
    ("now", "said"),
    [("off", "a was not set by anyone within 0s\na is off"), ("missing", "the flag a does not exist")],
)
async def test_a_wait_that_ends_says_what_the_flag_is(call, service, now, said):
    service.put(a=now)
    assert (await call("wait_for_flags", a=True)).failure.error == said


async def test_an_archived_flag_goes_to_a_person_before_any_change(team, service):
    service.put(aged="archived", typo="missing", dark="off")
    report = await team.run(flags=dict.fromkeys(["aged", "typo", "dark"], False))
    assert (report.run.question.reason, service.ledger, team.lessons()) == ("no_fix", [], [])
    assert [trial.failure.headline for trial in report.trials] == ["the flag aged is archived"]
    flags = [state for name, state in report.run.live.items() if name.startswith("flag ")]
    assert sorted(flags) == ["archived", "missing", "off"]


@pytest.mark.heavy
async def test_an_outage_changes_nothing_and_teaches_nothing(team, service):
    service.fail("read-a", "error: the flag a is disabled while the database is locked")
    report = await team.run(flags={"a": True})
    assert (report.run.question.reason, service.ledger, team.lessons()) == ("repeated_failure", [], [])

    service.hook("read-a")
    service.put(a="off")
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"


async def test_a_step_of_the_plan_may_still_declare_a_missing_flag(team, service):
    service.playbook |= {"steps": {"sync": step("sync")}, "plan": ["sync", "deploy", "flags"]}
    service.put(a="missing")
    service.hook("run-sync", "echo off >state/a")
    assert (await team.run(flags={"a": True})).run.status == "deployed"
    assert service.ledger == ["run sync", "run deploy r1", "run a"]


@pytest.mark.heavy
async def test_the_example(example, service):
    assert (await example("flag-command"))["live"]["flag checkout_v2"] == "on"
    assert "state = on" in (service.folder / "flag-command/staging.ini").read_text()
