import pytest
from pydantic import ValidationError

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.targets import in_waves
from twiceshy_core.learning.rules import parse
from twiceshy_core.runs import plans, prechecks, rollbacks
from twiceshy_core.runs.readings import grouped, with_commonest
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket

TICKET = Ticket(id="T", playbook="shop", environment="staging", revision="r1")


@pytest.fixture
def playbook():
    targets = {name: {"url": f"http://{name}", "vars": {"host": name}} for name in ("a", "b")}
    return {
        "environments": {"staging": {"targets": targets}},
        "deploy": {"run": ["deploy", "{host}"]},
        "smoke": {"checks": [{"get": "/up"}]},
    }


@pytest.mark.parametrize(
    ("count", "waves", "sizes"),
    [
        (3, ["1", "100%"], [1, 2]),
        (1, ["1", "100%"], [1]),
        (10, ["1", "25%", "50 %"], [1, 2, 2, 5]),
        (3, ["2", "10%", "9"], [2, 1]),
        (0, ["1"], []),
    ],
)
def test_every_target_is_in_one_wave_in_the_order_written(count, waves, sizes):
    names = [f"web{number}" for number in range(count)]
    found = in_waves(names, waves)
    assert ([len(wave) for wave in found], [name for wave in found for name in wave]) == (sizes, names)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"waves": [0]}, "write a number of targets or a share"),
        ({"waves": ["150%"]}, "write a number of targets or a share"),
        ({"waves": [1, 1, 1]}, "each must be greater"),
        ({"targets": {}, "waves": [2]}, "needs `targets`"),
        ({"targets": {"a": {"url": "http://a"}}}, "in staging.targets.a, unknown placeholder 'host'"),
        ({"targets": {"a": {"vars": {"host": "a"}}}}, r"needs environments\.staging\.targets\.a\.url"),
        ({"url": "http://x", "targets": {n: {"vars": {"host": n}} for n in "ab"}}, "the smoke test would be the same"),
        (
            {"targets": {n: {"url": f"http://{n}", "vars": {"host": "a"}} for n in "ab"}},
            r"deploy\.run would be the same",
        ),
        ({"targets": {f"web{n}": {} for n in range(301)}}, "at most 300"),
    ],
)
def test_targets_that_cannot_work_are_refused(playbook, change, why):
    Playbook.model_validate(playbook)
    playbook["environments"]["staging"] |= change
    with pytest.raises(ValidationError, match=why):
        Playbook.model_validate(playbook)


def test_only_a_step_that_runs_on_each_target_may_name_one(playbook):
    playbook["steps"] = {"drain": {"run": ["drain", "{host}"]}}
    with pytest.raises(ValidationError, match="unknown placeholder 'host'"):
        Playbook.model_validate(playbook)
    playbook["steps"]["drain"]["each_target"] = True
    assert Playbook.model_validate(playbook).runs_on_each_target("drain")


def test_targets_with_the_same_reading_are_told_together():
    read = with_commonest({"migrate": "7", "deploy on a": "r2", "deploy on b": "r1", "deploy on c": "r1"})
    assert read["deploy"] == "r1"
    assert grouped(read) == {"migrate": "7", "deploy on a": "r2", "deploy on b, c": "r1"}


@pytest.fixture
def draining(playbook):
    drain = {"run": ["out", "{host}"], "undo": ["in", "{host}"], "temporary": True, "each_target": True}
    steps = {"fetch": {"run": ["fetch", "{host}"], "each_target": True}, "drain": drain, "warm": {"run": ["warm"]}}
    playbook |= {"migrate": {"run": ["migrate"]}, "flags": {"url": "http://flags"}, "steps": steps}
    playbook["deploy"] = {"use": "docker", "image": "shop", "container": "{host}"}
    return Playbook.model_validate(playbook | {"plan": ["fetch", "migrate", "drain", "deploy", "flags"]})


@pytest.mark.parametrize(
    ("rule", "steps"),
    [
        ("flags before deploy", "fetch migrate flags drain deploy"),
        ("warm before deploy", "fetch migrate warm drain deploy flags"),
        ("deploy before migrate", "fetch drain deploy migrate flags"),
    ],
)
def test_a_lesson_keeps_a_drain_next_to_deploy(draining, rule, steps):
    rules = [parse(rule, draining)]
    plan = plans.compose(draining, TICKET, rules)
    assert (" ".join(plan.steps), plans.faults(plan, draining, TICKET, rules)) == (steps, [])
    assert plans.ruled_out(rules[0], draining) is None


def test_no_lesson_or_plan_takes_every_target_out_at_once(draining):
    assert "on every target at once" in plans.ruled_out(parse("drain before migrate", draining), draining)
    [fault] = plans.faults(plans.Plan(steps=("fetch", "migrate", "drain", "flags", "deploy")), draining, TICKET, ())
    assert fault == "with flags between it and deploy, drain would be in force on every target at once"


def test_a_missing_image_is_found_before_a_drain_and_a_rollback_keeps_each_targets_steps(draining):
    assert [each.names for each in prechecks.due(Target(TICKET, draining), ("migrate", "drain", "deploy"))] == [
        ("image",)
    ]
    assert rollbacks.plan(draining, TICKET, None).steps == ("fetch", "drain", "deploy")
