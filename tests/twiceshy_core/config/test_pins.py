import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support.samples import NOW, TICKET, after_trial, failure, lesson
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import curation, rules
from twiceshy_core.learning.lessons import harm
from twiceshy_core.learning.rules import Order
from twiceshy_core.model import InputError
from twiceshy_core.review import differences
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan

RUN = {"run": ["true"]}


def playbook(plan="backup migrate audit deploy", **placed):
    steps = {name: RUN | placed.get(name, {}) for name in ("backup", "audit", "pause")}
    return Playbook.model_validate(
        {
            "environments": {"staging": {"url": "http://127.0.0.1:1"}},
            "plan": plan.split(),
            "flags": {"url": "{url}/flags"} | placed.get("flags", {}),
            "migrate": placed.get("migrate", RUN),
            "deploy": RUN | placed.get("deploy", {}),
            "steps": steps,
            "smoke": {"checks": [{"get": "/healthz"}]},
        }
    )


def order(text):
    return Order(steps=tuple(text.split(" before ")))


def composed(book, *texts, ticket=TICKET):
    return " ".join(plans.compose(book, ticket, [order(text) for text in texts]).steps)


@pytest.mark.parametrize(
    ("placed", "message"),
    [
        ({"backup": {"before": ["migrat"]}}, "steps.backup.before: unknown step 'migrat'; did you mean 'migrate'"),
        ({"flags": {"after": ["flags"]}}, "flags.after: a step cannot run after itself"),
        ({"deploy": {"before": ["smoke"]}}, "deploy.before: leave out 'smoke'"),
        ({"deploy": {"before": ["audit"]}}, "audit, deploy, but the playbook pins deploy before audit"),
        ({"pause": {"before": ["deploy"], "after": ["deploy"]}}, "no order can have .*deploy before pause"),
        ({"pause": {"before": ["backup"], "after": ["migrate"]}}, "no order can have .*backup before migrate"),
        ({"migrate": {"use": "alembic", "after": ["deploy"]}}, "the playbook pins deploy before migrate"),
    ],
)
def test_pins_that_cannot_hold_are_refused(placed, message):
    with pytest.raises(ValidationError, match=message):
        playbook(**placed)


def test_a_safeguard_ahead_of_migrate_stays_there_unless_it_is_movable():
    assert composed(playbook(), "migrate before backup") == "backup migrate audit deploy"
    assert composed(playbook(backup={"before": ["deploy"]}), "migrate before backup").startswith("backup")
    assert composed(playbook(backup={"movable": True}), "migrate before backup") == "migrate backup audit deploy"
    assert composed(playbook(backup={"movable": True, "before": ["migrate"]}), "migrate before backup")[0] == "b"


def test_a_step_that_moves_takes_along_what_is_pinned_ahead_of_it():
    assert composed(playbook("flags backup migrate deploy"), "migrate before flags") == "backup migrate flags deploy"


def test_of_two_rules_that_break_a_pin_only_together_the_newer_holds():
    found = composed(playbook(), "migrate before pause", "pause before backup")
    assert found == "pause backup migrate audit deploy"


def test_a_pin_adds_no_step_and_places_one_that_is_added():
    book = playbook("migrate deploy", pause={"after": ["deploy"], "before": ["migrate"]}, flags={"before": ["deploy"]})
    assert composed(book) == "migrate deploy"
    assert composed(book, "pause before smoke") == "deploy pause migrate"
    assert composed(book, ticket=TICKET.but(flags={"a": True})) == "migrate flags deploy"


PINNED = playbook(deploy={"after": ["migrate"]}, pause={"after": ["backup"]}, flags={"before": ["deploy"]})
ORDERS = st.lists(st.sampled_from(PINNED.step_names), min_size=2, max_size=3, unique=True)


@given(st.lists(ORDERS.map(lambda steps: Order(steps=steps)), max_size=8))
def test_no_rules_compose_to_a_plan_that_breaks_a_pin(given_rules):
    plan = plans.compose(PINNED, TICKET, given_rules)
    assert plans.faults(plan, PINNED, TICKET, given_rules) == []
    assert [step for step in plan.steps if step in ("backup", "migrate", "deploy")] == ["backup", "migrate", "deploy"]


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ("migrate backup audit deploy", "migrate before backup is ruled out: backup is a safeguard"),
        ("backup deploy migrate audit", "deploy before migrate is ruled out: the playbook pins"),
        ("migrate audit deploy", "backup is required"),
    ],
)
def test_the_check_of_reused_and_promoted_plans_refuses_one_that_moves_or_drops_a_safeguard(steps, fault):
    [found] = plans.faults(Plan(steps=steps.split()), PINNED, TICKET, ())
    assert fault in found


def test_once_a_safeguard_has_failed_nothing_behind_it_goes_first_even_after_a_resume():
    fresh = Situation(run_id="run", ticket=TICKET, playbook=playbook())
    failed = after_trial(fresh, failure(step="audit"))
    resumed = fresh.but(before_resume=failed.trials)
    movable = failed.but(playbook=playbook(audit={"movable": True}))
    moved = [
        each.plan_with(order("deploy before audit")) != fresh.plan_with() for each in (fresh, failed, resumed, movable)
    ]
    assert moved == [True, False, False, True]
    assert failed.plan_with(order("flags before audit")) == fresh.plan_with()
    assert failed.plan_with(order("pause before audit")).steps == ("backup", "migrate", "pause", "audit", "deploy")


def test_a_skill_that_moves_a_safeguard_binds_nothing_and_no_review_reads_one_from_history():
    book = playbook()
    skill = Guide(name="quick", kind="skill", playbooks=("shop",), rules=(order("migrate before backup"),))
    assert Situation(run_id="run", ticket=TICKET, playbook=book, lessons=skill.as_lessons("shop")).binding == []
    past = Plan(steps=("migrate", "backup", "audit", "deploy"))
    assert differences.between(Plan(steps=book.runbook), past, book) == ()


def test_a_person_can_neither_add_nor_restore_such_a_rule():
    with pytest.raises(InputError, match="backup is a safeguard"):
        curation.added("shop", playbook(), "Quicker.", "migrate before backup", "by hand", NOW)
    stored = lesson("wait >= 60", "contested").but(rule=rules.parse("migrate before backup", playbook()))
    with pytest.raises(InputError, match="cannot be restored"):
        curation.restored(stored, "proven", playbook(), "by hand", NOW)
    movable = playbook(backup={"movable": True})
    assert curation.restored(stored, curation.restores_to(stored), movable, "by hand", NOW).status == "proven"


def test_passing_a_safeguard_is_harmful_only_as_an_answer_to_its_own_failure():
    stored = lesson("wait >= 60", failure="3f9a").but(rule=order("deploy before audit"))
    assert "the safeguard audit failed" in harm(stored.but(failed_step="audit"), playbook())
    assert harm(stored.but(failed_step="smoke"), playbook()) is None


def test_the_safeguards_that_a_plan_runs_ahead_of_migrate():
    assert playbook().safeguards_before_migrate(("pause", "backup", "migrate", "audit", "deploy")) == ("backup",)
    assert playbook().safeguards_before_migrate(("backup", "deploy")) == ()
