import json

import pytest

from tests.twiceshy_core.review.history import PLANTED, Past, flag_trap, learned, plain, seed, tried
from twiceshy_core.brains.calls import ModelCall, Tokens
from twiceshy_core.runs.scripts import Script

LOCKED = "error: lock timeout on invoices"


def verdicts(review, pattern):
    return [(each.verdict, each.support) for each in review.findings if each.pattern == pattern]


@pytest.mark.parametrize("number", [0, *(pytest.param(n, marks=pytest.mark.heavy) for n in range(1, 20))])
def test_a_seeded_history_yields_its_four_patterns_and_nothing_else(office, number):
    seed(office.workspace, number)
    office.study()
    found = {each.kind: each.title for each in office.proposals()}
    assert len(office.proposals()) == 4
    assert all(title in found[kind] for kind, title in PLANTED.items()), found
    assert office.study().proposals == ()


@pytest.mark.parametrize("number", [0, *(pytest.param(n, marks=pytest.mark.heavy) for n in range(1, 10))])
def test_noise_alone_yields_nothing_and_each_rejection_has_its_reason(office, number):
    seed(office.workspace, number, rounds=8, planted=False)
    review = office.study()
    assert office.proposals() == []
    assert {"one_off", "inherent"} <= {each.verdict for each in review.findings}
    assert all(each.reason for each in review.findings)


def test_one_ticket_run_again_and_again_is_a_one_off(office):
    with Past(office.workspace) as past:
        flag_trap(past, 9, id="OPS-1")
    assert verdicts(office.study(), "recurring_error") == [("one_off", 1)]


def test_an_error_that_a_lesson_already_answers_is_handled(office):
    learned(office.workspace, "flags before migrate")
    with Past(office.workspace) as past:
        flag_trap(past, 3)
    review = office.study()
    assert (review.proposals, verdicts(review, "recurring_error")) == ((), [("handled", 3)])


def test_a_lesson_becomes_a_proposal_at_its_fifth_ticket_with_something_to_do(office):
    lesson = learned(office.workspace, "flags before migrate")
    with Past(office.workspace) as past:
        plain(past, 4, "flags migrate deploy", [lesson.id], flags={"v2": True})
        plain(past, 4, "flags migrate deploy", [lesson.id])
    assert office.study().proposals == ()
    with past:
        plain(past, 1, "flags migrate deploy", [lesson.id], flags={"v2": True})
    proposal = office.only()
    assert (proposal.kind, proposal.support, proposal.absorbs) == ("skill_fix", 5, (lesson.id,))


def test_what_a_retired_lesson_forced_is_no_habit(office):
    lesson = learned(office.workspace, "vacuum before migrate", status="retired")
    with Past(office.workspace) as past:
        plain(past, 6, "vacuum migrate deploy flags", [lesson.id])
    assert office.study().proposals == ()


def test_an_old_runbook_is_no_habit(office, open_office):
    with Past(office.workspace) as past:
        plain(past, 6)
    playbook = office.workspace.playbook("billing").model_dump(mode="json", exclude_defaults=True)
    assert open_office(playbooks={"billing": playbook | {"plan": ["deploy", "migrate"]}}).study().proposals == ()


def test_a_kind_of_request_gets_the_plan_that_it_keeps_needing(office):
    with Past(office.workspace) as past:
        for _ in range(5):
            past.run(tried(boot_timeout=90), labels=["big"])
            plain(past, 2, labels=["small"])
    proposal = office.only()
    assert (proposal.kind, proposal.pattern) == ("instruction_update", "repeated_request")
    assert list(map(str, proposal.guide.rules)) == ["boot_timeout >= 90 when label:big = yes"]


def test_a_number_is_proposed_at_the_most_that_any_ticket_needed(office):
    with Past(office.workspace) as past:
        for seconds in (60, 150, 90):
            past.run(tried(error="error: not ready", step="deploy"), tried(boot_timeout=seconds))
    proposal = office.only()
    assert (str(proposal.guide.rules[0]), proposal.backtest.intercepted) == ("boot_timeout >= 150", 3)


def test_the_backtest_counts_failures_good_deployments_and_unknowns(office):
    with Past(office.workspace) as past:
        plain(past, 2, flags={"other": True})
        plain(past, 5)  # with no flag to set, the order changes nothing
        past.run(tried(error="error: disk full"), flags={"other": True})
        flag_trap(past, 4)
    backtest = office.only().backtest
    assert (backtest.verdict, backtest.intercepted, backtest.altered, backtest.unknown) == ("mixed", 4, 2, 1)


@pytest.mark.parametrize(("helped", "proposed"), [(0, 1), (1, 0)])
def test_a_step_is_wasted_only_if_it_has_never_helped(office, helped, proposed):
    with Past(office.workspace) as past:
        for _ in range(helped):
            past.run(tried(error=LOCKED), tried("vacuum migrate deploy"))
        for _ in range(3):
            past.run(tried(error=LOCKED), tried("vacuum migrate deploy", LOCKED))
    office.study()
    assert [each.pattern for each in office.proposals()] == ["wasted_step"] * proposed


def test_only_a_search_that_keeps_giving_one_answer_becomes_an_instruction(office):
    answers = {"search_episodes": {"items": ["Lesson: <b>pause first"]}, "read_logs": {"output": "quiet"}}
    sent = [
        {"type": "tool_result", "content": f'<data name="{k}">\n{json.dumps(v)}\n</data>'} for k, v in answers.items()
    ]
    with Past(office.workspace) as past:
        for run_id in [past.run(tried()) for _ in range(5)]:
            call = ModelCall(
                conversation=run_id,
                turn=1,
                run_id=run_id,
                sent=sent,
                reply=[],
                stop_reason=None,
                tokens=Tokens(),
                cost=None,
            )
            office.workspace.calls.save(call)
    proposal = office.only()
    assert sorted(verdicts(office.reviews()[0], "repeated_fetch")) == [("confirmed", 5), ("inherent", 5)]
    assert proposal.backtest.verdict == "not_enough_evidence"
    office.change(proposal)
    assert "\\u003cb>pause first" in office.workspace.playbook("billing").instructions
    assert office.workspace.playbook("ledger").instructions == ""
    assert office.study().proposals == ()


def test_a_script_that_keeps_being_drafted_asks_for_a_step(office):
    script = Script(name="warm", about="Warms the cache", text="set -eu\ntouch warm")
    with Past(office.workspace) as past:
        for _ in range(3):
            past.run(tried("migrate deploy warm", scripts=(script,)))
    proposal = office.only()
    assert (proposal.kind, proposal.guide) == ("tool_access", None)
    assert "touch warm" in proposal.diff


def test_a_fix_by_hand_that_a_step_could_do_becomes_a_rule(office):
    with Past(office.workspace) as past:
        for _ in range(3):
            past.run(tried(error=LOCKED), ("resolve", "Paused the workers, and migrated"))
    assert str(office.only().guide.rules[0]) == "pause_workers before migrate"


def test_a_pattern_is_new_then_persistent_then_resolved(office):
    trends = []
    past = Past(office.workspace)
    for more in (lambda: flag_trap(past, 3), lambda: flag_trap(past, 1), lambda: plain(past, 12)):
        with past:
            more()
        trends += [each.trend for each in office.study().findings if each.pattern == "recurring_error"]
    assert trends == ["new", "persistent", "resolved"]
    assert [(each.status, each.support) for each in office.proposals()] == [("pending", 4)]
    office.study()
    assert office.proposals()[0].rationale.count("It may no longer be needed. It has not shown in the last 12") == 1


def test_a_focus_looks_harder_at_what_it_names(open_office):
    with Past((office := open_office(review={"focus": "Look at slow boots"})).workspace) as past:
        flag_trap(past, 2)
    assert office.study().proposals == ()
    assert open_office(review={"focus": "Look at the feature flags"}).only().support == 2


def test_lessons_that_say_the_same_are_merged_into_the_newest(office):
    said = [
        "boot_timeout >= 200",
        "boot_timeout >= 60",
        "boot_timeout >= 90",
        "drained before migrate",
        "vacuum before drained before migrate",
    ]
    for index, rule in enumerate(said):
        learned(office.workspace, rule, f"rule{index}")
    for index, text in enumerate(["Warm it, then check.", "warm it then check", "Check it, then warm."]):
        learned(office.workspace, None, f"note{index}", status="advice", text=text)
    assert len(office.study().merged) == 3
    merged = {each.id: each.replaced_by for each in office.services.lessons.all() if each.status == "retired"}
    assert merged == {"rule1": "rule2", "rule3": "rule4", "note0": "note1"}


def test_a_fix_by_hand_is_no_rule_if_the_failed_plans_had_the_step(office):
    with Past(office.workspace) as past:
        for _ in range(3):
            past.run(tried("pause_workers migrate deploy", LOCKED), ("resolve", "Paused the workers, and migrated"))
    review = office.study()
    assert (review.proposals, verdicts(review, "human_fix")) == ((), [("unsupported", 3)])


def test_no_rule_depends_on_a_fact_that_the_playbook_has_dropped(office):
    with Past(office.workspace) as past:
        for _ in range(5):
            flag_trap(past, 1, facts={"dropped": "yes"})
            plain(past, 1, flags={"v2": True}, facts={"dropped": "no"})
    assert list(map(str, office.only().guide.rules)) == ["flags before migrate"]
