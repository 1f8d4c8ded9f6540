import dataclasses
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.common import RetryPolicy
from temporalio.testing import ActivityEnvironment

from activities.notify.announcement import Announcement
from activities.notify.announcer import Announcer
from tests.support.components import free_port
from tests.support.team import eventually
from twiceshy_core.config.slack import SlackSettings
from twiceshy_core.runs import ticket
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Question
from twiceshy_core.runs.scripts import Script
from twiceshy_core.workspace import Workspace

HOUR = timedelta(hours=1)


def schedule(length, **settings):
    settings = SlackSettings(channel="#deploys", **settings)
    times = [timedelta()]
    while (due := settings.reminders(times[-1])[1]) and due <= length:
        times.append(due)
    return [time / HOUR for time in times[1:]]


def test_reminders_thin_out_to_one_a_week():
    assert schedule(500 * HOUR) == [0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 424]
    assert schedule(1000 * HOUR, remind_after="300h") == [300, 600, 900]
    assert schedule(1000 * HOUR, remind_after="0s") == []


def broadcasts(slack):
    return [reply["text"] for reply in slack.replies if reply.get("reply_broadcast")]


async def announce(service, waited, attempt=1, **changes):
    """As a worker that has just started would, for a run that has waited that long."""
    service.save()
    workspace = Workspace(service.config_path)
    environment = ActivityEnvironment()
    run, _ = workspace.runs.admit(ticket.load(service.ticket(), workspace.config, workspace.redact), "shop")
    question = Question(id="q1", reason="no_fix", why="No fix.", at=datetime.now(UTC) - waited)
    workspace.runs.save(run.but(status="needs_human", questions=(question,), **changes))
    environment.info = dataclasses.replace(
        environment.info, attempt=attempt, retry_policy=RetryPolicy(maximum_attempts=2)
    )
    announcer = Announcer(workspace, lambda run: None, lambda report: None)
    return await environment.run(announcer.post_to_slack, Announcement(run_id=run.id))


async def test_each_reminder_is_posted_once_and_an_outage_leaves_no_backlog(slack, service):
    assert (await announce(service, HOUR / 4)).again_in / HOUR == pytest.approx(0.25, abs=0.05)
    slack.mishaps = ["lost"]
    with pytest.raises(Exception, match="fatal_error"):
        await announce(service, HOUR * 0.6)
    for hours in (0.6, 0.7, 70):
        answer = await announce(service, HOUR * hours)
    assert broadcasts(slack) == [
        "T-1 (shop to staging) still needs a person after 30m: No fix.",
        "T-1 (shop to staging) still needs a person after 2 days: No fix.",
    ]
    assert answer.again_in / HOUR == pytest.approx(58, abs=0.05)


async def test_with_no_way_to_receive_a_press_there_are_no_buttons(slack, service):
    service.config["slack"] |= {"app_token_env": None, "signing_secret_env": None}
    await announce(service, HOUR)
    assert (len(slack.roots), slack.buttons()) == (1, {})


async def test_scripts_that_would_outgrow_the_message_go_to_its_thread(slack, service):
    await announce(service, HOUR / 4)
    scripts = tuple(Script(name=f"fix{number}", about="Long", text="true\n" * 500) for number in range(5))
    await announce(service, HOUR, proposed=Plan(steps=("deploy",), scripts=scripts))
    assert (slack.refusals, len(broadcasts(slack))) == ([], 1)
    assert [reply["text"] for reply in slack.replies[1:6]] == [f"Script fix{number}" for number in range(5)]
    assert "Read them in its thread" in str(slack.roots[0]["blocks"])


@pytest.mark.parametrize("mishap", ["not_in_channel", "internal_error", None])
async def test_when_posting_is_given_up_the_next_reminder_is_still_set(slack, service, mishap):
    slack.mishaps = [mishap]
    if not mishap:
        service.config["slack"]["base_url"] = f"http://127.0.0.1:{free_port()}/api/"
    answer = await announce(service, HOUR / 4, attempt=2)
    assert answer.problem and answer.again_in


async def test_an_unanswered_wait_is_raised_again_and_keeps_waiting(slack, team, service):
    service.config["slack"]["remind_after"] = "200ms"
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: no")
    run_id = (await team.run()).run.id
    ledger = service.ledger
    await eventually(lambda: len(set(broadcasts(slack))) > 1)
    report = team.report(run_id)
    assert (report.run.question.id, report.decisions, service.ledger) == ("q1", (), ledger)
