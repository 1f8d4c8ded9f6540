import pytest

from tests.support.samples import TICKET, lesson
from tests.twiceshy_core.measures.past import Past
from twiceshy.api.operation import Call
from twiceshy.api.plans import preview_ticket
from twiceshy.services.local import Services
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace

EDITOR = Person(name="oncall", role="editor")
OWNER = Person(name="dba", role="owner")


@pytest.fixture
def workspace(service):
    return Workspace(service.config_path)


@pytest.fixture
def services(workspace):
    return Services(workspace)


async def test_an_overridden_lesson_gets_no_credit_for_a_deployment(team):
    services = team.services
    old, new = (
        services.lessons.add("shop", "So.", f"{a} before {b}", EDITOR)
        for a, b in (("deploy", "migrate"), ("migrate", "deploy"))
    )
    [trial] = (await team.run()).trials
    assert (trial.lessons, trial.overridden) == ((new.id,), (old.id,))
    services.reports.count_all()
    assert [each.applied for each in services.reports.of_lessons("shop", [old, new])] == [0, 1]
    assert services.lessons.record(old.id).evidence == ()
    assert f"## Not in force now\n\n- {old.id}: " in services.lessons.addendum("shop").text
    services.lessons.retire(new.id, EDITOR)
    assert [each.label for each in services.bindings.effects(services.lessons.all())] == ["proven", "retired"]


async def test_a_note_that_is_retired_while_its_run_waits_does_not_become_a_rule(team, service):
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run()).run.id
    await team.answer(run_id, "takeover", note="run deploy before migrate")
    [note] = team.services.lessons.all()
    team.services.lessons.retire(note.id, EDITOR)
    assert (await team.answer(run_id, "resume")).run.proposed.steps[0] == "migrate"
    assert team.lessons() == [("retired", "run deploy before migrate")]
    assert team.services.lessons.restore(note.id, EDITOR).status == "advice"


def test_either_of_two_lessons_with_one_rule_names_the_other(services):
    old, new = (services.lessons.add("shop", text, "flags before migrate", EDITOR) for text in ("Once.", "Twice."))
    assert [each.label for each in services.bindings.effects([old, new])] == ["duplicate", "proven"]
    services.lessons.retire(new.id, EDITOR)
    assert services.lessons.record(new.id).effect.imposed_by == (old,)
    assert services.bindings.of("shop").plan.steps[0] == "flags"


@pytest.mark.parametrize(
    ("was", "run", "comes_back"),
    [
        ("provisional", "running", "provisional"),
        ("provisional", "deployed", "archived"),
        ("refuted", "deployed", "refuted"),
        ("contested", "deployed", "contested"),
        ("proven", "deployed", "proven"),
        ("retired", "deployed", "archived"),  # no earlier status is on record
    ],
)
def test_retiring_and_restoring_proves_nothing(workspace, services, was, run, comes_back):
    run_id = Past(workspace.database).run("fail", run).id
    workspace.lessons.save([lesson("flags before migrate", was, id="a1", run_id=run_id, failure="f")])
    for note in ("", "again"):
        services.lessons.retire("a1", EDITOR, note)
    assert [services.lessons.restore("a1", EDITOR, seen="retired").status for _ in range(2)] == [comes_back] * 2
    with pytest.raises(InputError, match=f"is {comes_back} by now: restored by oncall"):
        services.lessons.restore("a1", OWNER, seen="retired")


def test_a_second_incident_note_is_added_and_the_evidence_shows_the_incident(workspace, services):
    past = Past(workspace.database)
    run = past.run(lessons=("a1",))
    workspace.lessons.save([lesson("flags before migrate", id="a1", run_id=run.id, failure="f")])
    for _ in range(10):
        past.run(lessons=("a1",))
    assert services.runs.mark_incident(run.id, EDITOR, "Totals are off").contested
    services.lessons.restore("a1", OWNER)
    for _ in range(2):
        again = services.runs.mark_incident(run.id, OWNER, "Mail too")
    assert (again.is_repeat, again.contested) == (True, ())
    assert services.runs.find(run.id).incident == "marked by oncall: Totals are off\nmarked by dba: Mail too"
    assert services.lessons.record("a1").evidence[-1].says.endswith("it passed, but was marked as an incident")


def test_plan_says_what_binds_a_ticket_and_what_does_not(services):
    rules = ("deploy before migrate", "migrate before deploy", "flags before migrate when label:big = yes")
    for rule in rules:
        services.lessons.add("shop", "So.", rule, EDITOR)
    shown = preview_ticket(TICKET).run(Call(services, EDITOR))
    assert [each["rule"] for each in shown.plan["lessons"]] == ["migrate before deploy"]
    assert [each["effect"] for each in shown.plan["not_binding"]] == ["overridden", "inapplicable"]
    assert "(added by oncall)" in shown.binding[0][1]
    assert "This ticket has `label:big = no`." in shown.not_binding[1][1]
