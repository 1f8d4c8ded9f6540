"""A playbook's own prechecks and probes, in real runs."""

from tests.support.service import step


async def test_a_failed_precheck_changes_nothing_and_is_retried_like_any_trial(team, service):
    service.playbook["prechecks"] = {"room": {"about": "The disk has room", "run": ["./ops", "check", "room"]}}
    service.fail("check-room", "only 3% is free")
    report = await team.run()
    assert report.run.question.reason == "repeated_failure"
    assert [trial.failure.precheck for trial in report.trials] == ["room", "room"]
    assert service.ledger == []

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
