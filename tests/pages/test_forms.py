"""What the buttons do."""

from tests.pages.samples import TOKENS, address
from tests.support.samples import lesson


async def test_a_decision_answers_only_the_question_that_the_page_showed(visitor, team, service):
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run()).run.id
    editor = await visitor("editor")
    await editor.press(address(run_id), "resume", question="q1")
    assert (await team.follow(run_id)).run.question.id == "q2"

    for action, shown in (("approve", "q1"), ("approve", ""), ("abort", "q1")):
        stale = await editor.press(address(run_id), action, question=shown, note="Looks fine")
        assert (stale.status_code, "has moved on" in stale.text) == (422, True)
        assert ">Looks fine</textarea>" in stale.text and 'name="question" value="q2"' in stale.text

    await editor.press(address(run_id), "abort keep", question="q2", note=f"Pasted {TOKENS['owner']}")
    report = await team.follow(run_id)
    assert [(each.verb, each.by, each.keep) for each in report.decisions] == [
        ("resume", "editor", False),
        ("abort", "editor", True),
    ]
    assert TOKENS["owner"] not in report.decisions[-1].note
    assert (report.run.status, service.ledger) == ("aborted", [])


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
