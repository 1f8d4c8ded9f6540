import json

import pytest

from tests.support.anthropic import answer, plan, says, tool
from tests.support.service import step

TEXT = 'migrate failed with "the moon is wrong". It ran before the tide. Run tide first.'
LESSON = answer(verdict="Lesson", text=TEXT, rule="tide before migrate")
WITH_TIDE = plan("tide migrate deploy flags")


@pytest.fixture(autouse=True)
def needs_tide(service):
    service.playbook["steps"]["tide"] = step("tide")
    service.fail("run-migrate", "error: the moon is wrong", unless="grep -qs on state/tide")


async def test_a_refused_reflection_goes_back_once_and_its_lesson_binds_the_next_ticket(claude, team):
    invented = answer(verdict="lesson", text='migrate failed with "disk full". Run tide.', rule="tide before migrate")
    claude.script = [plan(), invented, LESSON, WITH_TIDE]
    report = await team.run(1)
    assert "the moon is wrong" in claude.last_message(1)
    assert "quotes nothing that occurred" in claude.last_message(2)
    assert (report.run.status, report.trials[0].lesson) == ("deployed", TEXT)
    assert team.lessons() == [("proven", "tide before migrate")]

    claude.script = [plan(), WITH_TIDE]
    assert [trial.plan.steps[0] for trial in (await team.run(2)).trials] == ["tide"]


async def test_claude_only_reflects_and_a_lesson_for_one_ticket_binds_no_other(claude, team, service, git):
    service.config["brain"]["reuse_plans"] = True
    git(service.folder, "init; commit --allow-empty -m ancient; tag r0; add ops; commit -m moonrise; tag r1")
    reads = says(tool("read_commits"), tool("read_migrations"), tool("search_episodes", query="moon"), tool("deploy"))
    claude.script = [reads, answer(verdict="lesson", text=TEXT, rule="tide before migrate", this_ticket_only=True)]
    report = await team.run(1)
    assert (report.run.status, report.run.fallback, report.usage.calls) == ("deployed", None, 2)
    assert [trial.plan.steps[0] for trial in report.trials] == ["migrate", "tide"]
    assert "Trials left before a person is called: 3." in claude.last_message(0)
    commits, migrations, episodes, refused = (each["content"] for each in claude.requests[1]["messages"][-1]["content"])
    assert ("moonrise" in commits, "ancient" in commits, "moonrise" in migrations) == (True, False, False)
    assert episodes.startswith('<data name="search_episodes">')
    assert "unknown tool" in refused
    assert team.lessons() == [("archived", "tide before migrate")]

    report = await team.run(2)
    assert (report.trials[0].plan.steps[0], report.usage.calls) == ("migrate", 0)
    claude.script = [WITH_TIDE]
    assert (await team.run(3, description="It needs the tide.")).trials[0].brain == "claude"


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (answer(verdict="lesson", text=TEXT, rule="rm before migrate"), "unknown step 'rm'"),
        (answer(verdict="lesson", text=TEXT, rule="migrate before deploy"), "already followed"),
        (says('{"verdict": "les'), "Invalid JSON"),
    ],
)
async def test_a_reflection_refused_twice_leaves_the_run_with_the_rules_brain(claude, team, bad, why):
    claude.script = [plan(), bad, bad]
    report = await team.run()
    assert why in report.run.fallback
    assert (report.run.question.reason, team.lessons()) == ("repeated_failure", [])
    assert (await team.answer(report.run.id, "resume")).usage.calls == 3


async def test_a_lesson_with_no_rule_stays_advice_and_reaches_later_prompts(claude, team):
    claude.script = [plan(), answer(verdict="lesson", text=TEXT, rule=""), WITH_TIDE, plan()]
    await team.run(1)
    assert TEXT in json.loads(claude.last_message(2))["content"][0]["text"].replace("\\", "")
    assert team.lessons() == [("advice", TEXT)]
    assert (await team.run(2, description="The moon and the tide")).trials[0].plan.steps[0] == "migrate"
    assert "Run tide first" in claude.last_message()


async def test_a_persons_note_becomes_a_rule_before_the_run_resumes(claude, team):
    claude.script = [plan(), answer(verdict="hand_over", text="Ask an astronomer.", rule="")]
    report = await team.run()
    assert (report.run.question.reason, report.run.question.why) == ("no_fix", "Ask an astronomer.")
    claude.script = [answer(rule="tide before migrate"), plan(), WITH_TIDE]
    report = await team.answer(report.run.id, "resume", note="The water has to come in ahead of the schema change")
    assert (report.run.status, team.lessons()) == ("deployed", [("proven", "tide before migrate")])


async def test_a_note_that_fits_no_rule_stays_advice(claude, team, service):
    claude.script = [plan(), answer(verdict="hand_over", text="No.", rule=""), answer(rule="")]
    report = await team.run()
    service.put(deploy="r1")
    await team.answer(report.run.id, "resolve", note="Did it by hand")
    assert (claude.script, team.lessons()) == ([], [("advice", "Did it by hand")])


@pytest.mark.heavy
async def test_teach_makes_a_rule_where_one_fits(claude, twiceshy):
    async def teach(text):
        return json.loads((await twiceshy("teach", "shop", text, "--json")).out)

    assert (await teach("Always run tide before deploy."))["rule"] == "tide before deploy"
    assert claude.requests == []
    claude.script = [answer(rule="tide before migrate"), answer(rule="reboot before migrate")]
    taught = [await teach("Water first, then the schema"), await teach("Reboot first")]
    assert [(each["status"], each["rule"]) for each in taught] == [("proven", "tide before migrate"), ("advice", None)]


async def test_claudes_hand_over_stands_even_where_a_bound_could_still_grow(claude, team, service):
    service.playbook["params"] = {"wait": {"default": 30, "min": 10, "max": 300}}
    longer = answer(verdict="lesson", text=TEXT, rule="wait >= 60")
    claude.script = [plan(), longer, plan(wait="60"), answer(verdict="hand_over", text="Stop.", rule="")]
    report = await team.run()
    assert (report.run.question.why, len(report.trials)) == ("Stop.", 2)
