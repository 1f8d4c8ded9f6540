"""A playbook's own prechecks and probes, in real runs."""

from tests.support.anthropic import answer, plan, says, tool
from tests.support.rehearsing import aimed
from tests.support.service import step
from twiceshy.api.viewing import view
from twiceshy.services.run_json import as_json
from twiceshy_core.messages.summary import summarise


async def test_a_failed_precheck_changes_nothing_and_is_retried_like_any_trial(team, service):
    service.playbook["prechecks"] = {"room": {"about": "The disk has room", "run": ["./ops", "check", "room"]}}
    service.fail("check-room", "only 3% is free")
    report = await team.run()
    assert report.run.question.reason == "repeated_failure"
    assert [trial.failure.precheck for trial in report.trials] == ["room", "room"]
    assert service.ledger == []
    assert dict(summarise(report).facts)["Changed"] == "nothing, as no step has run"

    service.hook("check-room")
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"


async def test_a_step_that_clears_what_a_precheck_finds_is_learned(team, service):
    service.playbook["steps"] = {"pause": step("pause", about="Pauses the workers, which hold locks", temporary=True)}
    service.playbook["prechecks"] = {"quiet": {"run": ["./ops", "check", "quiet"], "before": "migrate"}}
    service.fail("check-quiet", "a long-running transaction holds orders", unless="grep -qs on state/pause")
    report = await team.run()
    assert report.run.status == "deployed"
    assert service.ledger == ["run pause", "run migrate r1", "run deploy r1", "undo pause"]
    assert team.lessons() == [("proven", "pause before migrate")]


async def test_probes_keep_the_evidence_before_the_undo_and_a_hand_over_gives_it(team, service, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "correct-horse-battery")
    service.config["trials"]["max"] = 1
    service.playbook["logs"] = ["cat", "log"]
    service.playbook["probes"] = {
        "live": {"about": "What runs", "run": ["sh", "-c", "cat state/deploy; echo $SHOP_PASSWORD; seq 20000"]},
        "disk": {"run": ["echo", "/srv: No space left on device"]},
        "stuck": {"run": ["sh", "-c", "trap '' TERM; echo so far; sleep 100"]},
    }
    old = "echo 'ERROR no such column: note' >> log"
    service.hook("run-migrate", old)
    service.hook("run-deploy", f"echo r1 > state/deploy; echo 'ERROR could not start' >> log; {old}; exit 1")
    report = await team.run()

    [live, _, stuck] = as_json(report)["trials"][0]["probes"]
    assert (service["deploy"], live["output"].split()[:2]) == ("r0", ["r1", "[redacted]"])
    assert live["output"].endswith("\n20000")
    assert len(live["output"]) < 3100
    assert (stuck["output"], stuck["problem"]) == ("so far", "ran out of time")
    facts = dict(summarise(report).facts)
    assert facts["Likely cause"] == "A disk is full."
    assert facts["Evidence"] == "from the probe disk: /srv: No space left on device"
    assert facts["The logs say"] == "ERROR could not start"
    assert "`twiceshy resume T-1`" in facts["Next"]
    assert dict(view(report).last_words)["Probe stuck"] == "so far\nThe probe ran out of time"


async def test_claude_is_given_the_probes_and_may_run_one_again_after_the_undo(claude, team, service):
    service.playbook["probes"] = {"live": {"run": ["sh", "-c", "echo serving $(cat state/deploy)"]}}
    service.hook("run-deploy", "echo r1 > state/deploy; exit 1")
    calls = says(tool("run_probe", name="live"), tool("run_probe", name="rm -rf"))
    claude.script = [plan(), calls, answer(verdict="hand_over", text="Look at r1.", rule="")]
    report = await team.run()
    assert "serving r1" in claude.last_message(1)
    assert "serving r0" in claude.last_message(2)
    assert "unknown probe" in claude.last_message(2)
    assert (report.run.question.why, report.run.fallback) == ("Look at r1.", None)


async def test_a_copy_gets_no_precheck_and_only_the_probes_that_are_aimed_at_it(team, service, copy):
    service.config["trials"]["max"] = 1
    service.playbook["prechecks"] = {"room": aimed({"run": ["./ops", "check", "room"]})}
    service.playbook["probes"] = {"aimed": aimed({"run": ["./ops", "read", "migrate"]}), "real": {"run": ["true"]}}
    copy.fail("check-room", "the copy was asked")
    copy.fail("run-deploy", "error: broken")
    [rehearsal] = (await team.run()).rehearsals
    assert [(each.name, each.output) for each in rehearsal.failure.probes] == [("aimed", "r1")]
