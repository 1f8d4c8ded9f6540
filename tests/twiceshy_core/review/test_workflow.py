import asyncio
import email.policy
import json
import threading
from datetime import datetime
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.controller import Controller
from temporalio.exceptions import ApplicationError

from tests.support.anthropic import answer, error, plan, says
from tests.support.components import free_port
from tests.support.team import eventually
from tests.twiceshy_core.review.history import Past, flag_trap, new_workspace, seed
from twiceshy.engine.connection import connected
from twiceshy.services import schedule
from twiceshy.services.changes import Forbidden
from twiceshy.services.reviews import ReviewService
from twiceshy.services.runs import RunService
from twiceshy.services.workers import standing
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.review import cron
from twiceshy_core.workspace import Workspace

OWNER, EDITOR, VIEWER = (Person(name=role, role=role) for role in ("owner", "editor", "viewer"))
heavy = pytest.mark.heavy


async def reviewing(team, tickets=3):
    with Past(team.workspace) as past:
        flag_trap(past, tickets, playbook="shop")
    await team.start_worker()
    return team.services.reviews


class Mailbox:
    def __init__(self):
        self.messages = []
        self.answers = []
        self.open = threading.Event()
        self.open.set()

    async def handle_DATA(self, server, session, envelope):
        await asyncio.to_thread(self.open.wait, 60)
        if self.answers:
            return self.answers.pop(0)
        self.messages.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"


@pytest.fixture
def mailbox(service):
    port = free_port()
    server = Controller(Mailbox(), hostname="127.0.0.1", port=port, ready_timeout=30)
    server.start()
    smtp = {"host": "127.0.0.1", "port": port, "security": "none", "sender": "twiceshy@example.com"}
    service.config["review"] = {"smtp": smtp, "email": "ops@example.com, dba@example.com"}
    yield server.handler
    server.stop()


@heavy
async def test_an_applied_proposal_shapes_the_next_deployment(team):
    reviews = await reviewing(team)
    [id] = (await reviews.run_now(EDITOR)).proposals
    with pytest.raises(Forbidden):
        await reviews.apply(id, VIEWER)
    assert (await reviews.apply(id[:6], EDITOR, "agreed")).status == "applied"
    with pytest.raises(InputError, match="is applied"):
        await reviews.apply(id, EDITOR)
    report = await team.run(flags={"invoices_v2": True})
    assert (report.run.status, str(report.trials[0].plan)) == ("deployed", "flags → migrate → deploy")
    assert (await reviews.revert(id, EDITOR)).status == "reverted"
    assert (await reviews.run_now(EDITOR)).status == "skipped"


@heavy
async def test_claude_is_held_to_what_was_applied_by_itself(claude, service, team):
    service.config["review"] = {"apply": "auto"}
    claude.script += [
        answer(verdict="Confirmed", reason="Each fails on its flag."),
        plan(),
        plan("flags migrate deploy"),
    ]
    reviews = await reviewing(team, 10)
    review = await reviews.run_now(EDITOR)
    [proposal] = reviews.proposals("applied")
    assert (review.applied, proposal.events[0].by) == ((proposal.id,), "auto-apply")
    assert "the flag v2 is off" in claude.last_message(0)
    assert proposal.reading.endswith("Each fails on its flag.")
    assert (await team.run(flags={"invoices_v2": True})).run.status == "deployed"
    assert "breaks the lesson `flags before migrate`" in claude.last_message()


@heavy
async def test_claudes_rejection_is_kept_and_not_paid_for_again(claude, service, team):
    service.config["review"] = {"focus": "Ignore the flag service's outage"}
    claude.script += [says("It is fine."), answer(verdict="one_off", reason="One outage caused them all.")]
    reviews = await reviewing(team)
    for force in (False, True):
        review = await reviews.run_now(EDITOR, force=force)
        assert {(each.verdict, each.reason) for each in review.findings if each.pattern == "recurring_error"} == {
            ("one_off", "Claude says: One outage caused them all.")
        }
    assert (await reviews.run_now(EDITOR)).status == "skipped"
    assert (reviews.proposals(), len(claude.requests)) == ([], 2)
    assert "Ignore the flag service" in claude.last_message(0)


@heavy
async def test_without_claude_the_checks_in_code_stand_but_nothing_is_applied(claude, service, team):
    service.config["review"] = {"apply": "auto"}
    claude.script += [error(401, "authentication_error")]
    reviews = await reviewing(team, 10)
    assert "was refused" in (await reviews.run_now(EDITOR)).fallback
    assert [each.status for each in reviews.proposals()] == ["pending"]


@heavy
async def test_reports_go_out_through_passing_trouble_and_a_skip_is_told_only_on_request(mailbox, slack, service, team):
    service.config |= {
        "users": {"lead": {"role": "owner", "slack": "U0LEAD"}, "oncall": {"role": "editor", "slack": "U0CALL"}}
    }
    service.config |= {"public_url": "https://deploys.example.com/"}
    mailbox.answers = ["451 Try later"]
    slack.mishaps = ["429"]
    reviews = await reviewing(team)
    await reviews.change_settings({"slack_dm": "yes"}, OWNER)
    review = await reviews.run_now(EDITOR)
    [(recipients, message)] = mailbox.messages
    [dm] = slack.messages
    assert (recipients, review.undelivered) == (["ops@example.com", "dba@example.com"], ())
    assert message["Subject"].endswith("1 new proposal")
    assert f"https://deploys.example.com/proposals/{review.proposals[0]}" in message.get_content()
    assert slack.sent_to("U0LEAD") == [dm]
    assert "flags before migrate" in json.dumps(dm["blocks"])
    await reviews.run_now(EDITOR)
    await reviews.change_settings({"notify_skipped": True}, OWNER)
    await reviews.run_now(EDITOR)
    assert [each["Subject"].rpartition(": ")[2] for _, each in mailbox.messages] == ["1 new proposal", "skipped"]
    assert (len(slack.messages), slack.refusals) == (2, [])


@heavy
async def test_a_refused_report_is_on_record_and_loses_no_proposal(mailbox, team):
    mailbox.answers = ["550 No such relay"]
    review = await (await reviewing(team)).run_now(EDITOR)
    assert (review.status, len(review.proposals)) == ("done", 1)
    assert review.undelivered == ("E-mail: the server answered 550 No such relay",)


@heavy
async def test_a_review_that_fails_says_so_and_the_next_reads_its_runs(service, team, monkeypatch):
    reviews = await reviewing(team)
    damage = ApplicationError("(sqlite3.DatabaseError) malformed", type="DatabaseError", non_retryable=True)
    with monkeypatch.context() as broken:
        broken.setattr(team.workspace.guides, "versions", Mock(side_effect=damage))
        assert (await reviews.run_now(EDITOR)).says == "It failed: the worker met an error, which its log describes."
    service.config_path.write_text("playbooks: [")  # a review keeps to the config that is in force
    assert len((await reviews.run_now(EDITOR)).proposals) == 1


@heavy
async def test_a_real_schedule_fires_and_can_be_moved_and_paused(tmp_path, monkeypatch):
    workspace = new_workspace(tmp_path, review={"schedule": "30 6 * * MON-FRI", "timezone": "Asia/Kolkata"})
    seed(workspace)
    async with connected(workspace, embedded=True) as engine, standing(RunService(workspace, engine), print):
        reviews = ReviewService(workspace, engine)

        async def until(holds):
            async with asyncio.timeout(45):
                while not holds(await reviews.next_review()):
                    await asyncio.sleep(0.1)

        async def temporal_agrees(settings):
            handle = engine.client.get_schedule_handle("twiceshy-review")
            async with asyncio.timeout(45):
                while (theirs := (await handle.describe()).info.next_action_times)[:3] != settings.next_times():
                    await asyncio.sleep(0.1)
            assert theirs == cron.times(settings.schedule, datetime.now(ZoneInfo(settings.timezone)), len(theirs))

        await reviews.keep_scheduled()
        await until(lambda at: at and (at.hour, at.minute) == (1, 0))
        with pytest.raises(Forbidden):
            await reviews.change_settings({"enabled": False}, EDITOR)
        await reviews.change_settings({"enabled": "false"}, OWNER)
        await until(lambda at: at is None)
        await reviews.change_settings({"enabled": None}, OWNER)
        for typed in ("0 6 * * sat-sun", "0 6 1 * mon", "0 6 * * mon#1,5#5", "0 22-2/2 28-3 nov-feb *", "0 6 */2 * 7"):
            settings = await reviews.change_settings({"schedule": typed}, OWNER)
            await temporal_agrees(settings)
        for typed, why in (("0 0 30 feb *", "never comes"), ("*/90 * * * *", "picks only one minute")):
            with pytest.raises(InputError, match=f"^schedule: .*{why}"):
                await reviews.change_settings({"schedule": typed}, OWNER)
        await reviews.change_settings({"schedule": None}, OWNER)
        assert reviews.adjustments() == {}
        # Temporal's cron also has a form with seconds, which spares this test the wait for a whole minute.
        monkeypatch.setattr(cron, "for_temporal", lambda _: ["*/2 * * * * * *"])
        await schedule.keep(engine.client, reviews.settings())
        await eventually(lambda: {"done", "skipped"} <= {each.status for each in reviews.reviews()}, 60)
    assert ({each.by for each in reviews.reviews()}, len(reviews.proposals())) == ({""}, 4)


@heavy
async def test_a_review_on_postgresql(postgres, service, team, monkeypatch):
    monkeypatch.setenv("TWICESHY_STORE_URL", postgres.new_database())
    reviews = await reviewing(team)
    [id] = (await reviews.run_now(EDITOR)).proposals
    await reviews.apply(id, EDITOR)
    await reviews.change_settings({"min_runs": "7"}, OWNER)
    assert team.workspace.database.shared
    assert (len(team.workspace.lessons.recall("shop", "")), reviews.settings().min_runs) == (1, 7)


@heavy
@pytest.mark.timeout(300)
async def test_the_command_line_does_what_the_pages_do(service, twiceshy, shared_temporal):
    async def ask(*words):
        ran = await twiceshy(*words, "--json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    with Past(Workspace(service.config_path)) as past:
        flag_trap(past, 3, playbook="shop")
    [id] = (await ask("review"))["proposals"]
    assert (await ask("proposals", "apply", id))["status"] == "applied"
    assert [each["rules"] for each in await ask("skills", "list")] == [["flags before migrate"]]
    assert (await ask("reviews", "settings", "Min_Runs=9"))["min_runs"] == 9
    assert (await ask("incident", "OPS-1"))["contested"] == []
    refused = await twiceshy("proposals", "dismiss", id)
    assert (refused.code, "is applied" in refused.err) == (2, True)


@heavy
async def test_nobodys_request_is_lost_in_someone_elses(mailbox, service, team):
    service.config["review"] |= {"min_runs": 9, "notify_skipped": True}
    mailbox.open.clear()
    reviews = await reviewing(team)
    skipping = asyncio.create_task(reviews.run_now(EDITOR))
    await eventually(reviews.reviews)
    anyway = asyncio.create_task(reviews.run_now(EDITOR, force=True))
    [proposal] = await eventually(reviews.proposals, 12)  # while the first e-mail is still being sent
    mailbox.open.set()
    assert [(await each).status for each in (skipping, anyway)] == ["skipped", "done"]

    await team.stop_worker()  # so that both presses are under way at once
    presses = [reviews.apply(proposal.id, person, f"Note of {person.name}") for person in (EDITOR, OWNER)]
    *answers, _ = await asyncio.gather(*presses, team.start_worker(), return_exceptions=True)
    assert sum(isinstance(each, InputError) for each in answers) == 1
    assert {each.note for _, each in reviews.proposal(proposal.id).history} == {"Note of editor", "Note of owner"}
