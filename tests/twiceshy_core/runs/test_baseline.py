import json

import pytest

from tests.support.samples import PLAYBOOK, TICKET
from twiceshy_core.config.smoke import Smoke
from twiceshy_core.runs.baseline import Baseline, CurrentOutput, was_raised
from twiceshy_core.runs.probes import ProbeReply
from twiceshy_core.runs.switch import Switch
from twiceshy_core.runs.target import Target

OLD = "0c1d2e3f4a" * 4
NEW = "9b8a7f6e5d" * 4
VERSION = {"get": "/version", "contains": "{revision}"}
HEALTH = {"get": "/health"}


def target(check, revision):
    deploy = PLAYBOOK.deploy.but(current=("./live",))
    return Target(TICKET.but(revision=revision), PLAYBOOK.but(deploy=deploy, smoke=Smoke(checks=[check])))


def answers(check, live, reply):
    reply = ProbeReply(200, reply) if isinstance(reply, str) else reply
    return [(probe, reply) for probe in target(check, "any").probes(live)]


@pytest.mark.parametrize(
    ("revision", "shown", "matches"),
    [
        (NEW, NEW[:7], True),
        (NEW, NEW[:12].upper(), True),
        (NEW[:7], NEW, True),
        (NEW, f"v1.2-3-g{NEW[:7]}", True),
        (NEW, f"1.2.3-{NEW[:8]}", True),
        ("1234567" + NEW[7:], "1234567", True),
        ("1234567", "1234567" + NEW[7:], True),
        (NEW, NEW[:6], False),
        (NEW, NEW[1:9], False),
        (NEW, NEW[:7] + "0", False),
        (NEW, NEW[:7] + "-dirty", False),
        (OLD[:8] + NEW[8:], OLD[:7], False),
        ("20260101", "2026010", False),
        ("2026010", "20260101", False),
        ("v1", "v10", False),
        ("v10", "v1", False),
    ],
)
def test_only_a_sha_matches_in_another_length(revision, shown, matches):
    [probe] = target(VERSION, revision).probes(revision, OLD)
    assert (probe.judge(ProbeReply(200, json.dumps({"commit": shown}))) is None) == matches


def test_the_previous_revision_is_known_in_short_and_behind_the_checks_prefix():
    for revision, old, contains, shown in [(NEW, OLD, "{revision}", OLD[:7]), ("1.1", "1.0", "v{revision}", "v1.0")]:
        [probe] = target(VERSION | {"contains": contains}, revision).probes(revision, old)
        assert probe.judge(ProbeReply(200, shown)).kind == "old_revision"


@pytest.mark.parametrize(
    ("check", "live", "revision", "reply", "said"),
    [
        (VERSION, "1.4.0", "1.5.0", "v1.4.0", "shows the live revision, but not as"),
        (VERSION, "v1.4.0", "v1.5.0", "1.4.0", "shows the live revision, but not as"),
        (VERSION, "1.4.0", "1.5.0", "1.4.0+build7", "shows the live revision, but not as"),
        (VERSION, "7", "8", "v7", "shows the live revision, but not as"),
        (VERSION, OLD, NEW, OLD[:6], "shows the live revision, but not as"),
        (VERSION | {"contains": "rev={revision}"}, "r1", "r2", "revision: r1", "not as 'rev={revision}'"),
        (HEALTH | {"has_json": {"tag": "{revision}"}}, "r1", "r2", '{"sha": "r1"}', "in the field tag"),
        (HEALTH | {"has_headers": {"X-Tag": "{revision}"}}, "r1", "r2", "ok", "no revision stands in the header"),
        (VERSION, "r1", "r2", '{"ok": true, "uptime": 12}', "no revision stands in its answer"),
        (HEALTH | {"contains": '"db": "OK"'}, "r1", "r2", '{"db":"ok"}', "in another way"),
        (HEALTH, "r1", "r2", ProbeReply(301, ""), "no redirect is followed"),
        (HEALTH, "r1", "r2", ProbeReply(401, ""), "`auth`"),
        (HEALTH, "r1", "r2", ProbeReply(204, ""), "`status: 204`"),
        ({"run": ["./chek"]}, "r1", "r2", ProbeReply(127, ""), "cannot be run"),
    ],
)
def test_a_check_that_cannot_match_is_doubted(check, live, revision, reply, said):
    assert said in Baseline(revision=revision, live=live).doubt(answers(check, live, reply), str)


@pytest.mark.parametrize(
    ("check", "live", "reply"),
    [
        (VERSION, "r1", "r1"),
        (VERSION, "r1", None),
        (VERSION, "r1", ProbeReply(503, "")),
        (VERSION, "r1", ProbeReply(404, "")),
        (VERSION, "r1", "Back soon, after some maintenance"),
        (VERSION, "r1", "r0"),
        (VERSION, "none", "Welcome to nginx"),
        (VERSION, "bootstrap", "It works"),
        (VERSION, "", ProbeReply(403, "")),
        (VERSION, "41", "r1-hotfix, up for 3 days"),
        (HEALTH | {"has_json": {"db": "up"}}, "r1", '{"db": "lost"}'),
        (HEALTH | {"contains": "invoices"}, "r1", "orders"),
        ({"run": ["./check"]}, "r1", ProbeReply(1, "")),
        ({"run": ["releases/{revision}/check"]}, "r1", ProbeReply(127, "")),
    ],
)
def test_what_a_new_revision_may_mend_is_not_doubted(check, live, reply):
    assert Baseline(revision="r2", live=live).doubt(answers(check, live, reply), str) is None


@pytest.mark.parametrize(
    ("live", "shown", "served", "after_undo"),
    [
        ("registry:5000/shop:r1", '{"shop": "r1"}', "r1", "r1"),
        ("releases/stable", "stable", "stable", "stable"),
        ("41", '{"revision": "r1", "up": 7}', "r1", "r1"),
        ("r1", "r0", "r0", None),
    ],
)
def test_the_served_revision_is_found_when_current_prints_something_else(live, shown, served, after_undo):
    baseline = Baseline(revision="r2", live=live)
    assert baseline.doubt(answers(VERSION, live, shown), str) is None
    assert baseline.served(answers(VERSION, live, shown)) == served
    assert baseline.after_undo(served) == after_undo


@pytest.mark.parametrize(
    ("step", "value", "stderr", "is_up", "said"),
    [
        ("deploy", "Loading\nr1", "", False, "more than its value"),
        ("deploy", "r1\nA new version is available", "", True, "more than its value"),
        ("migrate", "DEPRECATED: old driver\n0007", "", True, "more than its value"),
        ("migrate", "a1 (head)\nb2 (head)", "", True, None),
        ("deploy", "", "r1", False, "only on stderr"),
        ("migrate", "", "tool: version 7", True, "only on stderr"),
        ("migrate", "", "INFO Context impl SQLiteImpl.", True, None),
        ("migrate", "", "", True, None),
        ("deploy", "", "", True, "prints nothing"),
        ("deploy", "", "", False, None),
        ("deploy", "", "cat: live: No such file or directory", False, None),
    ],
)
def test_a_current_that_no_undo_could_use_is_doubted(step, value, stderr, is_up, said):
    baseline = Baseline(
        revision="r2", readings=[CurrentOutput(step=step, value=value, stderr=stderr, is_passed_on=True)]
    )
    doubt = baseline.doubt(answers(HEALTH, None, "ok" if is_up else None), str)
    assert said in doubt if said else doubt is None


@pytest.mark.parametrize(("shown", "is_doubted"), [('{"revision": "r1"}', True), ('{"revision": null}', False)])
def test_an_empty_current_is_doubted_only_if_a_revision_is_served(shown, is_doubted):
    baseline = Baseline.of(target(VERSION, "r2"), {"deploy": ""}, {})
    assert bool(baseline.doubt(answers(VERSION, "", shown), str)) == is_doubted


def test_a_doubt_is_the_same_one_whatever_time_its_warning_gives():
    def doubt(step, value):
        return Baseline(revision="r2", readings=[CurrentOutput(step=step, value=value, is_passed_on=True)]).doubt(
            [], str
        )

    assert was_raised(doubt("deploy", "10:02 warning\nr1"), doubt("deploy", "10:01 warning\nr1"))
    assert not was_raised(doubt("migrate", "10:01 warning\nr1"), doubt("deploy", "10:01 warning\nr1"))


@pytest.mark.parametrize(
    ("check", "revision", "before", "old", "now", "passes"),
    [
        (HEALTH, "r2", "r1", "r1", "r1", False),
        (HEALTH, "r2", "r1", "r1", "warning\nr1", False),
        (HEALTH, "r2", "warning 1\nr1", "r1", "warning 2\nr1", False),
        (HEALTH, "r2", "r1", "r1", "r1\nr2", False),
        (HEALTH, "r2", "r1", "r1", None, False),
        (HEALTH, "r2", "", "", "", False),
        (HEALTH, "v1", "shop:v10", "shop:v10", "shop:v10", False),
        (HEALTH, "r2", "41", "41", "41", False),
        (VERSION, "r2", "shop:r1", "r1", "shop:r1", False),
        (HEALTH, "r2", "41", "41", "42", True),
        (HEALTH, "r2", "r2", "r2", "r2", True),
        (HEALTH, "1.2", "shop:v1.2", "shop:v1.2", "shop:v1.2", True),
        (HEALTH, NEW, NEW[:7], NEW[:7], NEW[:7], True),
        (VERSION, "r2", "shop:latest", "r1", "shop:latest", True),
        (VERSION, "2", "41", "2", "41", True),
        (VERSION, "r2", "r1", "r1", None, True),
    ],
)
def test_current_must_move_unless_it_has_no_reason_to(check, revision, before, old, now, passes):
    switch = Switch.of(target(check, revision), before, old)
    assert (not switch or not switch.judge(now)) == passes
