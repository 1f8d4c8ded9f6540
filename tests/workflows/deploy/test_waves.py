import asyncio
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.rehearsing import aimed
from tests.support.service import FileService, step, versioned
from tests.support.team import eventually
from twiceshy.services.run_json import as_json
from twiceshy_core.messages.summary import summarise
from twiceshy_core.runs.renames import Name

DEPLOYED = ["run deploy r1"]
TAKEN_BACK = ["run deploy r1", "undo deploy r0"]


@pytest.fixture
async def hosts(service):
    """Three targets, each a service in a folder of its own. The environment's own `url` is the last one's."""
    async with AsyncExitStack() as stack:
        targets = {}
        found = []
        for name in ("web1", "web2", "web3"):
            (service.folder / name).mkdir()
            host = FileService(service.folder / name)
            host.server = await stack.enter_async_context(TestServer(host.app, host="127.0.0.1"))
            targets[name] = {"url": str(host.server.make_url("")), "vars": {"place": name}}
            found.append(host)
        service.playbook["environments"]["staging"] = {"url": targets["web3"]["url"], "targets": targets}
        service.playbook["deploy"] = aimed(versioned("deploy"))
        service.config["trials"]["max"] = 1
        yield found


def breaks(host):
    host.health = lambda revision: web.json_response({"revision": revision}, status=200 if revision == "r0" else 500)


def silent_unless_r0(revision):
    if revision != "r0":
        raise asyncio.CancelledError  # the server then hangs up
    return web.Response(text=revision)


def with_draining(service):
    service.playbook["steps"]["drain"] = aimed(step("drain", temporary=True, each_target=True))
    service.playbook["plan"] = ["migrate", "drain", "deploy"]


async def test_a_wave_goes_side_by_side_once_the_one_before_has_passed(team, service, hosts):
    for host, other in ((hosts[1], "web3"), (hosts[2], "web2")):
        host.hook("run-deploy", f"until [ -s ../{other}/ledger ]; do sleep 0.02; done")
    with_draining(service)
    seen = []
    hosts[0].health = lambda revision: (
        seen.append((revision, hosts[0].ledger[-1:], hosts[1].ledger)) or web.Response(text=revision)
    )
    report = await team.run()

    assert (report.run.status, service.ledger) == ("deployed", ["run migrate r1"])
    assert [host.ledger for host in hosts] == [["run drain", "run deploy r1", "undo drain"]] * 3
    assert seen[-1] == ("r1", DEPLOYED, [])  # it was tested while it was out, and before the next wave
    assert as_json(report)["live"] == {"migrate": "r1", "deploy": "r1"} | {f"deploy on web{n}": "r1" for n in "123"}
    assert "deploy on web1, web2, web3 = r1" in dict(summarise(report).facts)["Live"]


async def test_a_broken_release_reaches_one_target_and_never_its_balancer(team, service, hosts):
    with_draining(service)
    starting = iter([503, 503])

    def health(revision):
        if hosts[0].ledger[-1:] == ["undo deploy r0"]:
            return web.Response(text=revision, status=next(starting, 200))
        return web.Response(text=revision, status=200 if revision == "r0" else 500)

    hosts[0].health = health
    report = await team.run()
    assert list(starting) == []  # it stayed out until the old revision was up
    assert [host.ledger for host in hosts] == [["run drain", *TAKEN_BACK, "undo drain"], [], []]
    assert service.ledger == ["run migrate r1", "undo migrate r0"]
    [trial] = report.trials
    assert (trial.failure.subject, trial.undone, trial.recovered) == (
        "smoke on web1",
        ("deploy", "drain", "migrate"),
        True,
    )
    assert report.run.applied == ()


async def test_a_broken_target_that_cannot_be_undone_stays_out(team, service, hosts):
    with_draining(service)
    del service.playbook["deploy"]["undo"]
    breaks(hosts[0])
    report = await team.run()
    assert "stays out of its balancer" in report.run.question.why
    assert (hosts[0]["drain"], report.run.applied) == ("on", ("deploy", "migrate", "drain"))


async def test_a_later_failure_undoes_every_target_that_was_reached_while_it_is_out(team, service, hosts):
    with_draining(service)
    hosts[2].fail("run-deploy", "no space left on device")
    report = await team.run()
    again = ["run drain", "run deploy r1", "undo drain", "run drain", "undo deploy r0", "undo drain"]
    assert [host.ledger for host in hosts] == [again, again, ["run drain", "run deploy r1", "undo drain"]]
    assert (report.trials[0].failure.targets, report.run.question.reason) == (("web3",), "trial_cap")


async def test_a_target_whose_undo_fails_stays_out_and_does_not_hold_up_the_others(team, service, hosts):
    with_draining(service)
    breaks(hosts[1])
    hosts[1].fail("undo-deploy", "permission denied")
    report = await team.run()
    assert report.run.question.reason == "unsafe_state"
    assert report.run.question.why.startswith("On web2: The undo of deploy failed")
    assert [(host["deploy"], host["drain"]) for host in hosts] == [("r0", "off"), ("r1", "on"), ("r0", "off")]
    assert service["migrate"] == "r1"
    hosts[1].hook("undo-deploy")
    assert (await team.answer(report.run.id, "abort")).run.applied == ()
    assert (hosts[1]["deploy"], hosts[1]["drain"], service["migrate"]) == ("r0", "off", "r0")


async def test_a_service_that_fails_its_check_while_it_is_out_is_put_back_first(team, service, hosts):
    with_draining(service)
    for host in hosts:
        host.put(drain="off")
        host.health = lambda revision, host=host: web.Response(
            text=revision, status=503 if host["drain"] == "on" else 200
        )
    assert (await team.run()).run.status == "deployed"


@pytest.mark.parametrize("how", ["unreadable", "silent"])
async def test_a_target_that_is_down_is_found_first_and_a_person_can_go_on_without_it(team, service, hosts, how):
    if how == "silent":
        await hosts[0].server.close()
    else:
        hosts[0].fail("read-deploy", "ssh: connect to host web1: No route to host")
        service.playbook["facts"] = {"release": aimed(versioned("deploy"))["current"]}
    report = await team.run()
    assert (report.run.question.reason, service.ledger) == ("approval", [])
    assert report.run.question.why.startswith("The target web1 ")
    report = await team.answer(report.run.id, "approve")
    assert (report.run.status, [host.ledger for host in hosts]) == ("deployed", [[], DEPLOYED, DEPLOYED])
    assert dict(summarise(report).facts)["Left out"].startswith("web1")


async def test_a_takeover_stops_between_waves_and_a_resume_repeats_nothing(team, service, hosts):
    release = hosts[0].hold("run-deploy")
    run_id = await team.submit()
    await eventually(lambda: hosts[0].ledger)
    await team.decide(run_id, "takeover")
    release()
    await team.stop_worker()
    await team.start_worker()
    report = await team.follow(run_id)
    assert [host.ledger for host in hosts] == [DEPLOYED, [], []]
    assert "deploy on web1 r0 → r1" in dict(summarise(report).facts)["Changed"]
    assert "smoke test failed" in (await team.answer(run_id, "resolve")).run.question.why
    assert (await team.answer(run_id, "resume")).run.status == "deployed"
    assert ([host.ledger for host in hosts], service.ledger) == ([DEPLOYED] * 3, ["run migrate r1"])


async def test_wave_checks_stand_in_until_the_later_steps_have_run_and_need_no_shared_url(team, service, hosts):
    del service.playbook["environments"]["staging"]["url"], service.playbook["flags"]
    service.playbook["steps"] = {"fetch": aimed(step("fetch", each_target=True)), "announce": step("announce")}
    service.playbook["plan"] = ["fetch", "migrate", "deploy", "announce"]
    smoke = service.playbook["smoke"]
    smoke["wave_checks"] = smoke["checks"]
    smoke["checks"] = [*smoke["checks"], {"run": ["cat", "state/announce", "{place}/state/ready"]}]
    hosts[0].put(ready="yes")
    hosts[1].put(ready="yes")
    report = await team.run()
    assert report.trials[0].failure.subject == "smoke on web3"
    assert [host.ledger for host in hosts] == [["run fetch", *TAKEN_BACK, "undo fetch"]] * 3
    assert service.ledger == ["run migrate r1", "run announce", "undo announce", "undo migrate r0"]


async def test_a_precheck_that_waits_for_the_flags_still_guards_each_target(team, service, hosts):
    service.playbook["plan"] = ["flags", "deploy"]
    service.playbook["prechecks"] = {"room": {"run": ["false"], "before": "deploy"}}
    report = await team.run(flags={"invoices_v2": True})
    assert (report.trials[0].failure.subject, hosts[0].ledger) == ("a precheck on web1", [])


@pytest.mark.parametrize("unreadable", [0, 1, 3])
async def test_a_rollback_reaches_the_targets_that_the_release_has_brought_down(team, service, hosts, unreadable):
    for host in hosts:
        host.put(deploy="r1")
    hosts[0].health = silent_unless_r0
    for host in hosts[:unreadable]:
        host.fail("read-deploy", "connection refused", unless="grep -q r0 state/deploy")
    await team.start_worker()
    run, _ = await team.services.roll_back(Name("shop", "staging"), "oncall", to="r0")
    report = await team.follow(run.id)
    if unreadable == 1:  # the host itself may be down
        report = await team.answer(run.id, "resume")
    assert (report.run.status, [host["deploy"] for host in hosts]) == ("deployed", ["r0"] * 3)


async def test_targets_cannot_be_taken_out_of_the_config_under_an_open_trial(team, service, hosts):
    hosts[0].fail("run-deploy", "half done")
    service.playbook["deploy"]["stop_on"] = ["half done"]
    report = await team.run()
    service.playbook["environments"]["staging"] |= {"targets": {}, "vars": {"place": "web1"}}
    service.save()
    assert "whether that runs on each target" in (await team.answer(report.run.id, "resume")).run.question.why


@pytest.mark.heavy
@pytest.mark.exhaustive
@pytest.mark.timeout(1200)
async def test_two_hundred_targets_keep_within_temporals_limits(team, service):
    names = [f"web{number}" for number in range(200)]
    service.put(**dict.fromkeys(names, "r0"))
    service.playbook["environments"]["staging"] |= {"targets": {name: {} for name in names}, "waves": [1, "10%"]}
    service.playbook |= {"deploy": versioned("{target}"), "plan": ["migrate", "deploy", "announce"]}
    service.playbook["steps"]["announce"] = step("announce")
    service.playbook["smoke"] = {"samples": 0, "checks": [{"run": ["cat", "state/{target}"]}]}
    service.hook("run-announce", "[ -f tried ] || { touch tried; echo connection reset by peer; exit 1; }")
    run_id = await team.submit()
    first = (await team.client.get_workflow_handle(run_id).describe()).run_id
    report = await team.follow(run_id)

    assert [each.passed for each in report.trials] == [False, True]
    assert {service[name] for name in names} == {"r1"}
    assert len(service.ledger) == 200 * 3 + 6
    executions = {first, report.run.execution}
    assert len(executions) == 2  # it continued as new between its trials
    for each in executions:
        about = (await team.client.get_workflow_handle(run_id, run_id=each).describe()).raw_info
        print(about.history_length, about.history_size_bytes)
        assert about.history_length < 51_200 / 4 and about.history_size_bytes < 50 * 2**20 / 4
