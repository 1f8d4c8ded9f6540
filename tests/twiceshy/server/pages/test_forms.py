"""What the buttons do."""

import asyncio
import re

from tests.support.samples import lesson
from tests.support.team import eventually
from tests.twiceshy.server.pages.samples import TOKENS, address, proposal, stored_run


async def test_a_decision_answers_only_the_question_that_the_page_showed(visitor, team, service):
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run()).run.id
    editor = await visitor("editor")
    await editor.press(address(run_id), "resume", question="q1")
    assert (await team.follow(run_id)).run.question.id == "q2"

    for action, shown in (("approve", "q1"), ("approve", ""), ("abort", "none")):
        stale = await editor.press(address(run_id), action, question=shown, note="Looks fine")
        assert (stale.status_code, "has moved on" in stale.text) == (422, True)
        assert "Its last decision was resume from editor" in stale.text
        assert ">Looks fine</textarea>" in stale.text and 'name="question" value="q2"' in stale.text

    await editor.press(address(run_id), "abort keep", question="q2", note=f"Pasted {TOKENS['owner']}")
    report = await team.follow(run_id)
    assert [each.note for each in report.decisions if each.refusal] == ["Looks fine"] * 3
    assert [(each.verb, each.by, each.keep) for each in report.decisions if not each.refusal] == [
        ("resume", "editor", False),
        ("abort", "editor", True),
    ]
    assert TOKENS["owner"] not in report.decisions[-1].note
    assert (report.run.status, service.ledger) == ("aborted", [])


async def test_a_run_in_progress_is_followed_until_it_is_taken_over(visitor, team, service):
    finish = service.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    editor = await visitor("editor")
    page = (await editor.get(address(run_id))).text
    assert 'http-equiv="refresh"' in page and "<textarea" not in page
    assert 'http-equiv="refresh"' not in (await editor.get(address(run_id), params={"paused": 1})).text
    question = re.search(r'name="question" value="(.*?)"', page)[1]
    assert "accepted your takeover" in (await editor.press(address(run_id), "takeover", question=question)).text
    finish()
    await team.follow(run_id)
    assert "A person took over" in (await editor.get(address(run_id))).text


async def test_retiring_and_restoring_a_lesson(visitor, team):
    team.workspace.lessons.save([lesson("flags before migrate", id="a1")])
    editor = await visitor("editor")
    assert "retired by editor: No longer so" in (await editor.press("/lessons/a1", "retire", note="No longer so")).text
    assert "flags before migrate" not in (await editor.get("/lessons")).text
    assert "flags before migrate" in (await editor.get("/lessons?past=1")).text
    assert "The lesson is now proven" in (await editor.press("/lessons/a1", "restore")).text
    assert "nothing to restore" in (await editor.press("/lessons/a1", "restore")).text
    assert (await editor.press("/lessons/a1", "shred")).status_code == 422
    assert team.lessons() == [("proven", "flags before migrate")]


async def test_an_incident_contests_the_lessons_that_its_run_proved(visitor, team):
    run = stored_run(team.workspace, "T-1")
    team.workspace.lessons.save([lesson("flags before migrate", run_id=run.id, failure="f")])
    page = await (await visitor("editor")).press(address(run.id), "incident", note="Totals were wrong")
    assert "contests 1 lesson." in page.text and 'value="incident"' not in page.text
    assert team.report(run.id).run.incident.endswith("editor: Totals were wrong")
    assert team.lessons() == [("contested", "flags before migrate")]


async def test_a_proposal_is_dismissed_once(visitor, team):
    team.workspace.proposals.save(proposal())
    editor = await visitor("editor")
    assert "by editor: Too rare" in (await editor.press("/proposals/a1", "dismiss", note="Too rare")).text
    assert (await editor.press("/proposals/a1", "dismiss")).status_code == 422
    assert "Set the flags first" in (await editor.get("/reviews?status=dismissed")).text
    assert "Set the flags first" not in (await editor.get("/reviews?status=pending")).text


async def settings_form(owner):
    """As a browser would send it unchanged."""
    shown = dict(re.findall(r'name="was_(\w+)" value="(.*?)"', (await owner.get("/reviews/settings")).text))
    return {f"was_{name}": text for name, text in shown.items()} | {k: v for k, v in shown.items() if v != "False"}


async def test_a_bad_setting_is_named_and_what_was_typed_is_kept(visitor, team):
    owner = await visitor("owner")
    page = await owner.press(
        "/reviews/settings", "save", **await settings_form(owner) | {"schedule": "nightly", "focus": "Locks"}
    )
    assert page.status_code == 422 and "is not a cron expression" in page.text
    assert (
        re.search(r'name="schedule" aria-invalid[^>]+value="nightly"', page.text) and ">Locks</textarea>" in page.text
    )
    assert team.services.reviews.adjustments() == {}


async def test_saving_settings_changes_only_what_was_edited_and_reset_undoes_it(visitor, team):
    owner = await visitor("owner")
    reviews = team.services.reviews
    form = await settings_form(owner)
    await owner.press("/reviews/settings", "save", **form | {"apply": "auto"})
    await owner.press("/reviews/settings", "save", **form | {"min_runs": " 7 "})  # from a page opened earlier
    assert {name: each.value for name, each in reviews.adjustments().items()} == {"apply": "auto", "min_runs": 7}
    await owner.press("/reviews/settings", "reset")
    assert reviews.adjustments() == {}


def steps(page):
    return re.findall(r'<li class="(\w+)"><code>', page.text)


async def test_a_double_click_is_one_decision_and_a_late_note_is_kept(visitor, team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no")
    run_id = (await team.run()).run.id
    service.hook("run-migrate")
    editor = await visitor("editor")
    clicks = await asyncio.gather(*(editor.press(address(run_id), "resume", question="q1") for _ in range(2)))
    assert (await team.follow(run_id)).run.status == "deployed"
    clicks.append(await editor.press(address(run_id), "resume", question="q1"))
    assert ["accepted your resume" in each.text for each in clicks] == [True] * 3

    late = await (await visitor("owner")).press(address(run_id), "abort", question="q1", note="The disk is full")
    assert (late.status_code, "Your note:</strong> The disk is full" in late.text) == (422, True)
    assert "The disk is full</textarea>" not in late.text  # the only form left is for an incident
    assert [(each.by, each.note, each.refusal) for each in team.report(run_id).decisions] == [
        ("editor", "", None),
        ("owner", "The disk is full", "the run has ended"),
    ]


async def test_a_note_outlasts_the_session_that_it_was_typed_in(visitor, team):
    run = stored_run(team.workspace, "T-1")
    browser = await visitor(follow_redirects=True)
    page = await browser.post(address(run.id), data={"csrf": "old", "action": "incident", "note": "Totals are off"})
    for token in ("mistyped", TOKENS["editor"]):
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text))
        page = await browser.post(re.search(r'action="(/sign-in.+?)"', page.text)[1], data=hidden | {"token": token})
    assert ">Totals are off</textarea>" in page.text and "send it again" in page.text
    assert TOKENS["editor"] not in page.text
    assert team.report(run.id).run.incident is None


async def test_a_trial_shows_how_far_it_got_even_once_its_run_is_terminated(visitor, team, service):
    finish = service.hold("run-deploy")
    run_id = await team.submit()
    await eventually(lambda: len(service.ledger) == 2)
    viewer = await visitor("viewer")
    assert steps(await viewer.get(address(run_id))) == ["done", "running", "skipped", "planned"]
    await team.decide(run_id, "takeover")
    finish()
    await team.follow(run_id)
    assert steps(await viewer.get(address(run_id))) == ["done", "done", "skipped", "stopped"]

    await team.stop_worker()
    await team.client.get_workflow_handle(run_id).terminate()
    assert "No runs match" in (await viewer.get("/runs?status=open")).text
    assert "was terminated" in (await viewer.get(address(run_id))).text
