import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import PLAYBOOK, TICKET, rule
from twiceshy_core.learning.rules import Order, Setting
from twiceshy_core.model import InputError
from twiceshy_core.runs.plans import Plan, compose, faults
from twiceshy_core.runs.target import Target


@pytest.mark.parametrize(
    ("texts", "plan"),
    [
        ([], "migrate → deploy → flags"),
        (["flags before migrate"], "flags → migrate → deploy"),
        (["pause before deploy"], "migrate → pause → deploy → flags"),
        (["drained before smoke"], "migrate → deploy → flags → drained"),
        (["pause before drained"], "migrate → deploy → flags"),
        (["deploy before drained before migrate"], "deploy → drained → migrate → flags"),
        (["deploy before migrate", "migrate before deploy"], "migrate → deploy → flags"),
        (["migrate before deploy", "deploy before flags", "flags before migrate"], "deploy → flags → migrate"),
        (["wait >= 90", "wait >= 60", "route = direct"], "migrate → deploy → flags (wait=90, route=direct)"),
        (["wait >= 90", "wait <= 20"], "migrate → deploy → flags (wait=20)"),
    ],
)
def test_rules_change_the_runbook_as_little_as_they_can_and_the_newest_wins(texts, plan):
    assert str(compose(PLAYBOOK, TICKET, [rule(text) for text in texts])) == plan


def test_a_tickets_flags_are_set_even_if_the_runbook_leaves_them_out():
    plan = compose(PLAYBOOK.but(plan=("deploy",)), TICKET.but(flags={"a": True}), [])
    assert plan.steps == ("deploy", "flags")


orders = st.lists(st.sampled_from(PLAYBOOK.step_names), min_size=2, max_size=3, unique=True).map(
    lambda s: Order(steps=s)
)
bounds = st.builds(Setting, param=st.just("wait"), op=st.sampled_from(["=", ">=", "<="]), value=st.integers(10, 300))


@given(st.lists(orders | bounds, min_size=1, max_size=8))
def test_any_rules_compose_to_a_valid_plan_that_follows_the_newest(rules):
    plan = compose(PLAYBOOK, TICKET, rules)
    assert faults(plan, PLAYBOOK, TICKET, rules) == []
    assert plan.follows(rules[-1], PLAYBOOK)


@pytest.mark.parametrize(
    ("steps", "params", "fault"),
    [
        ("flags deploy", {}, "migrate is required"),
        ("flags migrate deploy deploy", {}, "deploy appears twice"),
        ("flags migrate deploy smoke", {}, "unknown step 'smoke'"),
        ("flags migrate deploy", {"wait": 301}, "wait must be a number from 10 to 300"),
        ("flags migrate deploy", {"route": "; rm"}, "route must be one of"),
        ("flags migrate deploy", {"force": 1}, "unknown parameter"),
        ("migrate deploy flags", {}, "breaks the lesson `flags before migrate`"),
    ],
)
def test_the_check_refuses_a_plan_that_breaks_the_playbook_or_a_lesson(steps, params, fault):
    [found] = faults(Plan(steps=steps.split(), params=params), PLAYBOOK, TICKET, [rule("flags before migrate")])
    assert fault in found


def test_a_rule_reads_as_it_is_written():
    parsed = rule(" Deploy  BEFORE migrate when migration = destructive and label:Hotfix = No")
    assert str(parsed) == "deploy before migrate when migration = destructive and label:hotfix = no"
    assert parsed.applies({"migration": "destructive"})
    assert not parsed.applies({"migration": "destructive", "label:hotfix": "yes"})


@pytest.mark.parametrize(
    "text",
    [
        "rm before deploy",
        "smoke before deploy",
        "wait >= 999",
        "route >= direct",
        "skip migrate",
        "wait = 20 when moon = full",
    ],
)
def test_a_rule_speaks_only_the_playbooks_vocabulary(text):
    with pytest.raises(InputError):
        rule(text)


def test_only_known_placeholders_are_filled_and_only_once():
    target = Target(TICKET, PLAYBOOK, {"wait": 60})
    command = ("{revision}@{wait}", "{{revision}}", "{.spec.replicas}", "{{.Config.Image}}", "{previous}")
    assert target.argv(command, "{ticket}") == (
        "r1@60",
        "{revision}",
        "{.spec.replicas}",
        "{{.Config.Image}}",
        "{ticket}",
    )
