import asyncio
from types import SimpleNamespace

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from temporalio import workflow
from temporalio.worker import Replayer

from tests.support import prometheus as real
from tests.support.service import step
from tests.support.team import eventually
from tests.support.temporal import STRICT
from tests.workflows.deploy.test_waves import hosts  # noqa: F401
from twiceshy.services.checkup import checkup
from twiceshy.services.run_json import as_json
from twiceshy_core.messages.summary import summarise, trial_line
from twiceshy_core.runs.progress import step_states
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.known import Known
from workflows.deploy.workflow import DeployWorkflow
from workflows.watch import WatchWorkflow


@pytest.fixture
async def metric(service):
    """Answers as Prometheus does, with what `value` gives for the live revision. It keeps what it was asked."""
    metric = SimpleNamespace(value=lambda revision: 0.001, asked=[])

    async def query(request):
        metric.asked.append(request)
        value = metric.value(service["deploy"])
        series = [] if value is None else [{"metric": {"pod": "web-1"}, "value": [0, str(value)]}]
        return web.json_response({"status": "success", "data": {"resultType": "vector", "result": series}})

    app = web.Application()
    app.router.add_get("/api/v1/query", query)
    async with TestServer(app, host="127.0.0.1") as server:
        metric.check = {"prometheus": str(server.make_url("")), "query": "rate(timeouts_total[5s])", "max": 0.01}
        service.playbook["watch"] = {"for": "100ms", "every": "50ms", "checks": [metric.check]}
        yield metric


def known_bad(team):
    return [each.cause for each in Known(team.workspace.database).bad_revisions("shop")]


async def watching(team, number=1, **fields):
    run_id = await team.submit(number, **fields)
    await eventually(lambda: any(each.tracks[0].samples for t in team.report(run_id).trials for each in t.watches))
    return run_id


async def test_a_release_that_fails_its_users_is_undone_once_and_known_bad(team, service, metric, monkeypatch):
    monkeypatch.setenv("METRICS_TOKEN", "a-token-for-metrics")
    metric.check["auth"] = {"token_env": "METRICS_TOKEN"}
    metric.value = lambda revision: "+Inf" if revision == "r1" else 0.001
    service.playbook["probes"] = {"live": {"run": ["./ops", "read", "deploy"]}}
    report = await team.run()

    [trial] = as_json(report)["trials"]
    assert (trial["failed_step"], trial["probes"][0]["output"], service["deploy"]) == ("watch", "r1", "r0")
    assert trial["error"] == "rate(timeouts_total[5s]) was +Inf, above its max of 0.01"
    assert (trial["watches"][0]["result"], known_bad(team)) == ("failed", ["watch"])
    facts = dict(summarise(report).facts)
    assert ("watched metric" in facts["Likely cause"], "pod=web-1" in facts["Watch"]) == (True, True)
    assert list(step_states(report.trials[0], report.run).items())[-2:] == [("smoke", "done"), ("watch", "failed")]
    assert {each.headers["authorization"] for each in metric.asked} == {"Bearer a-token-for-metrics"}
    await Replayer(
        workflows=[DeployWorkflow], data_converter=team.client.data_converter, workflow_runner=STRICT
    ).replay_workflow(await team.history(report.run.id))


async def test_no_data_asks_a_person_who_can_have_it_watched_again(team, service, metric):
    metric.value = lambda revision: "NaN" if revision == "r1" else 0.002
    metric.check["max"] = "before + 50%"
    report = await team.run()
    assert "the query gave NaN" in report.run.question.why
    assert (service["deploy"], report.trials[0].failure, known_bad(team), team.lessons()) == ("r1", None, [], [])

    metric.value = lambda revision: 0.0025
    report = await team.answer(report.run.id, "resume")
    assert (report.run.doing, service.ledger.count("run deploy r1")) == (
        "Trial 2 passed the smoke test and the watch.",
        1,
    )
    assert as_json(report)["trials"][1]["watches"][0]["checks"][0]["before"] == 0.002


@pytest.mark.heavy
async def test_a_hotfix_and_a_rollback_cut_a_watch_short_and_the_rollback_has_none(team, service, metric):
    service.playbook["watch"]["for"] = "1h"
    first = await watching(team, 1)
    await team.decide(first, "takeover")
    await eventually(lambda: team.report(first).run.question)
    assert "The fix was not watched" in (await team.answer(first, "resolve")).run.doing

    cut = await watching(team, 2)
    hotfix = await watching(team, 3, hotfix=True)
    report = team.report(cut)
    assert (report.run.status, report.run.doing) == ("aborted", "T-3 cut its watch short, so it has not passed.")
    assert "cut short by T-3" in trial_line(report.trials[0])

    rollback, _ = await team.services.roll_back(Name("shop", "staging"), "oncall")
    report = await team.follow(rollback.id)
    assert (report.run.status, report.trials[0].watches, team.report(hotfix).run.status) == ("deployed", (), "aborted")
    assert [line for line in service.ledger if "deploy" in line] == [f"run deploy r{n}" for n in (1, 2, 3, 1)]


@pytest.mark.heavy
async def test_the_next_trial_waits_for_the_last_ones_errors_and_its_pass_proves_the_lesson(team, service, metric):
    service.playbook["steps"]["warm"] = step("warm", about="Warms the cache, and helps when latency is high")
    metric.check["query"] = "cache_latency[5s]"
    lingering = []

    def value(revision):
        if revision == "r1" and "run warm" not in service.ledger:
            lingering[:] = [0.4] * 4
            return 0.4
        return lingering.pop() if lingering else 0.001

    metric.value = value
    report = await team.run()
    assert [trial.result for trial in report.trials] == ["failed", "passed"]
    assert not report.trials[1].watches[0].tracks[0].was_failing
    assert ([status for status, _ in team.lessons()], known_bad(team)) == (["proven"], [])


@pytest.mark.heavy
async def test_the_first_wave_is_watched_at_its_own_address(team, service, hosts):  # noqa: F811
    service.playbook["watch"] = {"first_wave": "1h", "every": "10ms", "checks": [{"get": "/cart"}]}
    for host in hosts:
        host.pages["/cart"] = lambda revision: web.Response(status=200 if revision == "r0" else 500)
    [trial] = (await team.run()).trials
    assert (trial.failure.step, trial.failure.headline) == ("watch", "GET /cart answered 500")
    assert [host.ledger for host in hosts] == [["run deploy r1", "undo deploy r0"], [], []]


@pytest.mark.heavy
@pytest.mark.exhaustive
async def test_it_continues_as_new_and_leaves_out_the_time_without_a_worker(team, service, metric, monkeypatch):
    def is_long(info):
        return info.workflow_type == "WatchWorkflow" and info.get_current_history_length() > 40

    monkeypatch.setattr(workflow.Info, "is_continue_as_new_suggested", is_long)
    service.playbook["watch"]["for"] = "3s"
    run_id = await watching(team)
    await team.stop_worker()
    await asyncio.sleep(4)
    asked = len(metric.asked)
    await team.start_worker()
    assert (await team.follow(run_id)).run.status == "deployed"
    assert len(metric.asked) > asked + 2
    history = await team.history(f"watch-1:{run_id}")
    assert history.events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    await Replayer(
        workflows=[WatchWorkflow], data_converter=team.client.data_converter, workflow_runner=STRICT
    ).replay_workflow(history)


@pytest.mark.heavy
@pytest.mark.exhaustive
async def test_a_check_that_was_failing_before_asks_a_person_but_gives_way_to_a_hotfix(team, service, metric):
    metric.check["query"] = "error_ratio"
    metric.value = lambda revision: 0.4 if revision in ("r0", "r1") else 0.001
    report = await team.run(1)
    assert ("already failing before any change" in report.run.question.why, known_bad(team)) == (True, [])
    assert (await team.run(2, hotfix=True)).run.status == "deployed"
    assert (team.report(report.run.id).run.status, "undo deploy r0" in service.ledger) == ("aborted", False)


@pytest.mark.heavy
@pytest.mark.exhaustive
async def test_an_abort_during_the_watch_undoes_the_release(team, service, metric):
    service.playbook["watch"]["for"] = "1h"
    report = await team.answer(await watching(team), "abort")
    assert (report.run.status, service["deploy"], known_bad(team)) == ("aborted", "r0", [])


@pytest.mark.heavy
@pytest.mark.timeout(180)
async def test_a_real_prometheus_with_a_password_on_a_service_under_load(team, service, monkeypatch, tmp_path):
    counts = {200: 0, 500: 0}

    def cart(revision):
        status = 500 if revision == "r2" and sum(counts.values()) % 2 else 200
        counts[status] += 1
        return web.Response(status=status)

    async def load():
        async with httpx.AsyncClient() as http:
            while await http.get(f"{service.playbook['environments']['staging']['url']}/cart"):
                await asyncio.sleep(0.03)

    async def metrics(request):
        return web.Response(text="".join(f'requests_total{{code="{code}"}} {n}\n' for code, n in counts.items()))

    service.pages["/cart"] = cart
    app = web.Application()
    app.router.add_get("/metrics", metrics)
    monkeypatch.setenv("METRICS_PASSWORD", real.PASSWORD)
    service.playbook["smoke"]["within"] = "20s"
    loading = asyncio.create_task(load())
    async with (
        TestServer(app, host="127.0.0.1") as server,
        real.prometheus(tmp_path, f"127.0.0.1:{server.port}") as url,
    ):
        ratio = 'sum(rate(requests_total{code="500"}[3s])) / sum(rate(requests_total[3s]))'
        signed = {"prometheus": url, "auth": {"user": real.USER, "password_env": "METRICS_PASSWORD"}}
        absent = {"query": 'panics_total{revision=~"{revision}"}', "max": 0, "allow_no_data": True}
        checks = [
            signed | {"query": ratio, "max": "before + 0.05"},
            signed | absent,
            signed | {"query": "scalar(up)", "min": 1},
        ]
        wrong = [
            {"prometheus": url, "query": "up", "min": 1},
            *(signed | {"query": query, "min": 1} for query in ("rate(up[1m]", "up[1m]", "nothing", "up - 1")),
        ]
        service.playbook["watch"] = {"for": "1s", "every": "200ms", "checks": checks}
        service.config["playbooks"]["wrong"] = service.playbook | {"watch": {"checks": wrong}}
        playbook = team.workspace.config.playbooks["wrong"]
        found = await asyncio.to_thread(list, checkup("wrong", playbook, team.workspace))
        says = ("answered 401", "parse error", "gives a range", "matched no series", "is failing now")
        assert all(
            text in each.detail for text, each in zip(says, (f for f in found if f.check == "watch"), strict=True)
        )
        refused = await team.run(9, playbook="wrong")
        assert ("check `auth`" in refused.run.question.why, refused.trials, service.ledger) == (True, (), [])
        await team.answer(refused.run.id, "abort")

        assert (await team.run(1)).run.status == "deployed"
        report = await team.run(2)
        loading.cancel()
    assert "above its max of 0.05 (before + 0.05)" in report.trials[0].failure.headline
    assert (service["deploy"], known_bad(team)) == ("r1", ["watch"])
    history = await team.history(f"watch-1:{report.run.id}")
    assert not any(real.PASSWORD.encode() in event.SerializeToString() for event in history.events)


async def test_a_release_that_is_certain_to_be_broken_does_not_get_its_window(team, service):
    service.config["trials"]["max"] = 1
    service.playbook["smoke"]["within"] = "1h"
    service.playbook["deploy"]["is_broken"] = ["sh", "-c", "grep -q r1 state/deploy && echo the process has exited"]
    service.health = lambda revision: web.Response(text=revision, status=200 if revision == "r0" else 502)
    [trial] = (await team.run()).trials
    assert trial.failure.headline == "GET /healthz answered 502, and the release is broken (the process has exited)"
    assert (service["deploy"], known_bad(team)) == ("r0", ["smoke"])
