import pytest

from activities.brain.rules import Planning, RulesActivities, diagnose_with_guides
from tests.support.samples import after_trial
from tests.twiceshy_core.review.history import PLAYBOOK, Past, afterwards, flag_trap, learned, plain, tried
from twiceshy.services.changes import Forbidden
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.users import Person
from twiceshy_core.learning import lifecycle
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Promotion
from twiceshy_core.runs.ticket import Ticket

EDITOR = Person(name="oncall", role="editor")
VIEWER = Person(name="guest", role="viewer")
SKILL = "pause_workers drained migrate deploy flags"


def situation(office, playbook="billing", **facts):
    ticket = Ticket(id="T", playbook=playbook, environment="staging", revision="9", flags={"v2": True})
    return Situation(run_id="run", ticket=ticket, playbook=office.workspace.playbook(playbook), facts=facts)


def next_plan(office, playbook="billing", **facts):
    return " ".join(
        RulesActivities(office.workspace).propose(Planning(situation=situation(office, playbook, **facts))).plan.steps
    )


@pytest.fixture
def proposal(office):
    with Past(office.workspace) as past:
        flag_trap(past, 3)
    return office.only()


@pytest.fixture
def skill(office):
    with Past(office.workspace) as past:
        for playbook in ("billing", "ledger") * 3:
            plain(past, 1, SKILL, playbook=playbook, facts={"migration": "index"})
            plain(past, 1, playbook=playbook, facts={"migration": "none"})
    return office.change(office.only())


def test_only_applying_changes_plans_and_reverting_changes_them_back(office, proposal):
    plans = [next_plan(office)]
    for status in ("applied", "reverted"):
        office.change(proposal, status)
        plans.append(next_plan(office))
    assert plans == ["migrate deploy flags", "flags migrate deploy", "migrate deploy flags"]
    [versions] = office.workspace.guides.versions().values()
    assert [(each.version, each.active, each.by) for each in versions] == [(1, True, "oncall"), (2, False, "oncall")]
    assert office.study().proposals == ()


def test_a_proposal_that_breaks_a_pin_is_neither_applied_nor_made(open_office, proposal):
    pinned = open_office(playbooks={"billing": PLAYBOOK | {"flags": PLAYBOOK["flags"] | {"after": ["migrate"]}}})
    with pytest.raises(InputError, match="the playbook pins migrate before flags"):
        pinned.change(proposal)
    assert not any(each.guide and each.guide.rules for each in pinned.study().proposals)


def test_a_change_is_made_once(office, proposal):
    applied = office.change(proposal)
    assert office.workspace.proposals.change(proposal.id, applied.events[-1], {}) == applied
    with pytest.raises(InputError, match="is applied"):
        office.change(proposal)


def test_a_settled_lesson_outlasts_the_playbooks_version_and_comes_back_on_a_revert(office, open_office):
    lesson = learned(office.workspace, "flags before migrate")
    with Past(office.workspace) as past:
        plain(past, 5, "flags migrate deploy", [lesson.id], flags={"v2": True})
    applied = office.change(office.only())
    assert [each.status for each in office.services.lessons.all()] == ["retired"]
    assert next_plan(open_office(playbooks={"billing": PLAYBOOK | {"version": 2}})) == "flags migrate deploy"
    open_office().change(applied, "reverted")
    assert [each.status for each in office.services.lessons.all()] == ["proven"]


def test_playbooks_share_a_skill_but_it_gives_none_a_step_that_it_lacks(office, open_office, skill):
    assert [next_plan(office, name, migration="index") for name in ("billing", "ledger")] == [SKILL, SKILL]
    assert next_plan(office, migration="none") == "migrate deploy flags"
    poorer = open_office(playbooks={"ledger": PLAYBOOK | {"steps": {}}})
    assert next_plan(poorer, "ledger", migration="index") == "migrate deploy flags"


def test_an_edge_case_makes_a_new_version_of_the_skill_and_versions_are_reverted_in_order(office, skill):
    with afterwards(office.workspace) as past:
        for _ in range(3):
            failed = tried(SKILL, "error: the queue is bloated", "drained")
            past.run(failed, tried("pause_workers vacuum drained migrate deploy"), facts={"migration": "index"})
    office.study()
    [fix] = [each for each in office.proposals("pending") if each.pattern == "recurring_error"]
    assert len(office.proposals("pending")) == 1
    assert (fix.kind, fix.guide.name, fix.guide.version) == ("skill_fix", skill.guide.name, 2)
    office.change(fix)
    assert next_plan(office, migration="index") == "pause_workers vacuum drained migrate deploy flags"
    with pytest.raises(InputError, match=f"revert proposal {fix.id} first"):
        office.change(skill, "reverted")
    office.change(fix, "reverted")
    assert next_plan(office, migration="index") == SKILL
    office.change(skill, "reverted")
    assert next_plan(office, migration="index") == "migrate deploy flags"


def test_a_ticket_that_passes_against_a_guide_changes_no_guide(office, proposal):
    office.change(proposal)
    own = learned(office.workspace, "migrate before flags", status="provisional", run_id="run")
    known = situation(office).but(lessons=office.workspace.lessons.recall("billing", "run"))
    assert [(each.id, each.status) for each in lifecycle.after_pass(after_trial(known))] == [(own.id, "proven")]


def test_the_rules_brain_stops_trying_a_dead_end(open_office):
    steps = {"pause_workers": {"about": "Stops the queue consumers, which hold long locks", "run": ["true"]}}
    office = open_office(playbooks={"billing": PLAYBOOK | {"steps": steps}})
    error = "ERROR: canceling statement due to lock timeout"
    with Past(office.workspace) as past:
        for _ in range(3):
            past.run(tried(error=error), tried("pause_workers migrate deploy", error))
    office.change(office.only())
    failure = tried(error=error)["failure"]
    twice = after_trial(after_trial(situation(office), failure), failure)
    assert str(diagnose_with_guides([], twice).rule) == "pause_workers before migrate"
    assert "pause_workers" not in str(diagnose_with_guides(office.workspace.guides.of("billing"), twice).rule)
    assert "Do not add pause_workers" in office.workspace.playbook("billing").instructions


def test_a_proposal_whose_base_has_changed_is_refused_and_then_superseded(open_office, proposal):
    office = open_office(playbooks={"billing": PLAYBOOK | {"migrate": {"run": ["other"]}}})
    assert "has changed" in office.proposal(proposal.id).obstacle
    with pytest.raises(InputError, match="has changed"):
        office.change(proposal)
    office.change(office.only())
    assert [each.status for each in office.proposals()] == ["applied", "superseded"]


def test_a_dismissed_proposal_returns_only_with_new_evidence(office, proposal):
    office.dismiss(proposal.id, EDITOR, "not now")
    with afterwards(office.workspace) as past:
        flag_trap(past, 2)
    assert office.study().proposals == ()
    with past:
        flag_trap(past, 1)
    assert office.only().support == 6


@pytest.mark.parametrize(
    ("passes", "failures", "verdict"), [(2, 0, "too_early"), (5, 0, "worked"), (5, 1, "did_not_work")]
)
def test_a_later_review_says_whether_a_fix_worked(office, proposal, passes, failures, verdict):
    office.change(proposal)
    with afterwards(office.workspace) as past:
        plain(past, passes, "flags migrate deploy", flags={"v3": True})
        for _ in range(failures):
            past.run(tried("flags migrate deploy", "error: the flag v3 is off"), flags={"v3": True})
    assert office.study().proposals == ()
    assert office.proposal(proposal.id).follow_up.verdict == verdict


PROTECTED = {
    "staging": PLAYBOOK["environments"]["staging"],
    "live": {"url": "http://127.0.0.1:1", "protected": True, "after": "staging"},
}


@pytest.mark.parametrize(
    ("mode", "tickets", "fix", "good", "playbook", "applied"),
    [
        ("auto", 10, "flags migrate deploy", 0, {}, 1),
        ("queue", 10, "flags migrate deploy", 0, {}, 0),
        ("auto", 9, "flags migrate deploy", 0, {}, 0),
        ("auto", 10, "flags migrate deploy", 1, {}, 0),
        ("auto", 10, "vacuum migrate deploy flags", 0, {}, 0),
        ("auto", 10, "flags migrate deploy", 0, {"environments": PROTECTED}, 0),
    ],
)
def test_auto_apply_keeps_to_its_limits(open_office, mode, tickets, fix, good, playbook, applied):
    office = open_office(review={"apply": mode}, playbooks={"billing": PLAYBOOK | playbook})
    with Past(office.workspace) as past:
        plain(past, good, flags={"v2": True})
        for _ in range(tickets):
            past.run(tried(error="error: no"), tried(fix), flags={"v2": True})
    office.only()
    assert len(office.may_apply) == applied


def test_an_incident_contests_what_its_run_proved_and_blocks_the_proposal_on_it(office):
    with Past(office.workspace) as past:
        run_id = past.run(
            tried(error="error: off"), tried("flags migrate deploy", lessons=["abc123"]), flags={"v2": True}
        )
        plain(past, 4, "flags migrate deploy", ["abc123"], flags={"v2": True})
        past.run(tried(error="error: no"))
    learned(office.workspace, "flags before migrate", run_id=run_id, failure="signature")
    proposal = office.only()
    with pytest.raises(InputError, match="is aborted"):
        office.services.runs.mark_incident("OPS-6", EDITOR)
    assert [
        each.status for each in office.services.runs.mark_incident("ops-1", EDITOR, "totals were wrong").contested
    ] == ["contested"]
    assert office.workspace.runs.find("OPS-1").incident == "marked by oncall: totals were wrong"
    assert next_plan(office) == "migrate deploy flags"
    assert "is now contested" in office.proposal(proposal.id).obstacle


def test_a_viewer_changes_nothing(office, proposal):
    lesson = learned(office.workspace, "vacuum before migrate")
    for change, id in (
        (office.dismiss, proposal.id),
        (office.services.lessons.retire, lesson.id),
        (office.services.runs.mark_incident, "OPS-1"),
    ):
        with pytest.raises(Forbidden):
            change(id, VIEWER)
    assert (office.proposal(proposal.id).status, office.services.lessons.all()) == ("pending", [lesson])


def test_a_revert_does_not_bring_back_a_lesson_from_an_incident(office):
    with Past(office.workspace) as past:
        run_id = past.run(tried("flags migrate deploy", lessons=["abc123"]), flags={"v2": True})
        plain(past, 4, "flags migrate deploy", ["abc123"], flags={"v2": True})
    learned(office.workspace, "flags before migrate", run_id=run_id, failure="signature")
    applied = office.change(office.only())
    assert office.services.runs.mark_incident("OPS-1", EDITOR).proposals == (applied,)
    office.change(applied, "reverted")
    assert next_plan(office) == "migrate deploy flags"


def test_a_fix_that_a_newer_lesson_overrides_is_not_proposed_twice(office, proposal):
    office.change(proposal)
    learned(office.workspace, "migrate before flags")
    assert office.study().proposals == ()


@pytest.mark.parametrize("in_billing", [0, 5])
def test_a_skill_is_shared_with_a_playbook_on_its_own_evidence(office, in_billing):
    with Past(office.workspace) as past:
        plain(past, 5, SKILL)
    skill = office.change(office.only())
    with afterwards(office.workspace) as past:
        plain(past, in_billing, SKILL)
        plain(past, 12 * (not in_billing))
        plain(past, 2, SKILL, playbook="ledger")
    share = office.only()
    assert (share.title, share.support) == (f"Share the skill {skill.guide.name} with ledger", 2)
    office.change(share)
    assert [next_plan(office, name) for name in ("billing", "ledger")] == [SKILL, SKILL]
    office.change(share, "reverted")
    assert [next_plan(office, name) for name in ("billing", "ledger")] == [SKILL, "migrate deploy flags"]
    with afterwards(office.workspace) as past:
        plain(past, in_billing, SKILL)
    assert office.study().proposals == ()


def test_a_fix_that_trades_its_error_for_another_did_not_work(office, proposal):
    office.change(proposal)
    with afterwards(office.workspace) as past:
        for _ in range(5):
            past.run(tried("flags migrate deploy", "error: the old code crashed"), flags={"v3": True})
    assert [each.verdict for each in office.study().follow_ups] == ["did_not_work"]


def test_an_incident_after_a_promotion_contests_what_the_earlier_run_proved(office):
    with Past(office.workspace) as past:
        staged, live = (past.run(tried("flags migrate deploy"), id="OPS-1") for _ in range(2))
    learned(office.workspace, "flags before migrate", run_id=staged, failure="signature")
    runs = office.workspace.runs
    [trial] = runs.report(staged).trials
    runs.save(runs.find(live).but(promotion=Promotion(source=staged, plan=trial.plan, passed_at=trial.ended_at)))
    assert office.services.runs.mark_incident("OPS-1", EDITOR).run_id == live
    assert (next_plan(office), runs.find(staged).incident) == ("migrate deploy flags", "marked by oncall")


def test_a_skill_is_in_force_only_where_it_binds(office, open_office, skill):
    def state(**playbooks):
        found = open_office(playbooks=playbooks).services.bindings.skills()[skill.guide.name]
        return found.state, len(found.problems)

    poorer = PLAYBOOK | {"steps": {}}
    assert state(billing=PLAYBOOK, ledger=PLAYBOOK) == ("in_force", 0)
    assert state(billing=PLAYBOOK, ledger=poorer) == state(billing=PLAYBOOK) == ("partly_in_force", 1)
    assert state(billing=poorer, ledger=poorer) == ("inapplicable", 2)


def test_a_revert_and_a_retirement_say_what_still_imposes_the_rule(office):
    lesson = learned(office.workspace, "flags before migrate")
    with Past(office.workspace) as past:
        plain(past, 5, "flags migrate deploy", [lesson.id], flags={"v2": True})
    applied = office.change(office.only())
    assert f"still imposed by skill {applied.guide.name}" in office.services.lessons.record(lesson.id).effect.why
    office.change(applied, "reverted")
    said = f"In billing, `flags before migrate` is still imposed by lesson {lesson.id}."
    assert office.proposal(applied.id).still_imposed == (said,)
    office.services.lessons.retire(lesson.id, EDITOR)
    assert (office.proposal(applied.id).still_imposed, next_plan(office)) == ((), "migrate deploy flags")
