"""Records what this release stores, for every later one to open: `pytest tests/upgrades/record.py`."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.anthropic import answer, plan, says, tool
from tests.support.github import issue_event, signed
from tests.support.service import step, versioned
from tests.support.team import eventually
from tests.twiceshy.server.conftest import github, served  # noqa: F401
from tests.twiceshy_core.review.history import Past, flag_trap
from tests.workflows.deploy.test_watch import metric, watching  # noqa: F401
from twiceshy.services.run_json import as_json
from twiceshy_core.config.users import Person
from twiceshy_core.runs.renames import Name

RELEASE = Path(__file__).with_name("releases") / version("twiceshy")
FLAG = {"invoices_v2": True}


@pytest.fixture
async def keep(team, request):
    """Saves every history in the test's namespace, open ones too."""
    yield
    histories = []
    async for execution in team.client.list_workflows():
        handle = team.client.get_workflow_handle(execution.id, run_id=execution.run_id)
        histories.append({"id": execution.id, "history": (await handle.fetch_history()).to_json_dict()})
    text = re.sub(r'(?<=[" ])\d+@[\w.-]+(?=")', "worker", json.dumps(histories))  # identities name the host
    RELEASE.mkdir(parents=True, exist_ok=True)
    name = request.node.name.removeprefix("test_")
    (RELEASE / f"{name}.histories.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


async def test_passing(keep, team):
    assert (await team.run(flags=FLAG)).run.status == "deployed"


async def test_retrying(keep, team, service):
    service.playbook["steps"] = {"pause": step("pause", temporary=True), "ready": {"until": ["true"]}}
    service.playbook |= {"plan": ["pause", "migrate", "ready", "deploy"], "logs": ["echo", "a log"]}
    service.fail("run-deploy", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    assert [trial.passed for trial in (await team.run(flags=FLAG)).trials] == [False, True]


async def test_waiting(keep, team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-deploy", "no")
    aborted = (await team.run(1)).run.id
    await team.decide(aborted, "approve")
    await team.answer(aborted, "resume", note="deploy before migrate")
    await team.answer(aborted, "abort")
    resolved = (await team.run(2)).run.id
    service.put(deploy="r2")
    await team.answer(resolved, "resolve")
    assert (await team.run(3)).run.status == "needs_human"


async def test_approval_and_takeover(keep, team, service):
    service.playbook["migrate"]["approval"] = True
    finish = service.hold("run-migrate")
    run_id = (await team.run(1)).run.id
    await team.decide(run_id, "approve")
    await eventually(lambda: service.ledger)
    await team.decide(run_id, "takeover")
    finish()
    await team.follow(run_id)
    assert (await team.answer(run_id, "resume")).run.question.reason == "approval"


async def test_lease(keep, team, service):
    service.playbook |= {"steps": {"ready": {"until": ["false"]}}, "plan": ["migrate", "ready", "deploy"]}
    ids = [await team.submit(number) for number in (1, 2, 3)]
    await eventually(lambda: team.report(ids[0]).run.doing == "waiting for ready")
    await team.client.get_workflow_handle(ids[0]).terminate()
    await team.submit(3, revision="r4")
    assert (await team.follow(ids[1])).run.question.reason == "unsafe_state"


async def test_protected_and_locked(keep, team, service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging"}
    service.playbook["is_older"] = ["test", "{revision}", "=", "old"]
    hold = team.lock()
    staged = (await team.run(1)).run.id
    await team.unlock(hold)
    await team.follow(staged)
    promoted = (await team.run(1, environment="production", by="developer")).run.id
    await team.decide(promoted, "approve", by="developer")
    assert (await team.answer(promoted, "approve")).run.status == "deployed"
    assert (await team.run(2, revision="old")).run.status == "superseded"


async def test_rehearsal(keep, team, service, copy):
    copy.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    assert [each.passed for each in (await team.run(1, flags=FLAG)).attempts] == [False, True, True]
    service.hook("create", "exit 1")
    assert (await team.run(2)).run.status == "needs_human"


async def test_waves(keep, team, service):
    service.put(web1="r0", web2="r0", web3="r0")
    service.playbook["environments"]["staging"]["targets"] = {f"web{number}": {} for number in "123"}
    service.playbook["deploy"] = versioned("{target}")
    service.playbook["smoke"] = {"samples": 0, "checks": [{"run": ["cat", "state/{target}"]}]}
    service.hook("run-web3", "[ -f tried ] || { touch tried; echo connection reset by peer; exit 1; }")
    assert [each.passed for each in (await team.run()).trials] == [False, True]


async def test_watch_and_known_bad(keep, team, service, metric):  # noqa: F811
    metric.value = lambda revision: 0.5 if revision == "r1" else 0.001
    service.playbook["probes"] = {"live": {"run": ["./ops", "read", "deploy"]}}
    await team.answer((await team.run(1)).run.id, "abort")
    again = (await team.run(2, revision="r1")).run
    assert again.question.reason == "approval"
    await team.answer(again.id, "abort")
    assert (await team.run(3)).run.status == "deployed"


async def test_open_watch(keep, team, service, metric):  # noqa: F811
    service.playbook["watch"] |= {"for": "1h", "every": "1m"}
    await watching(team)


async def test_rollback(keep, team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: no", unless='[ "$value" != r3 ]')
    for number in (1, 2, 3):
        await team.run(number)
    rollback, _ = await team.services.roll_back(Name("shop", "staging"), "oncall")
    assert (await team.follow(rollback.id)).run.status == "deployed"
    await team.services.check_status()


async def test_review(keep, team):
    with Past(team.workspace) as past:
        flag_trap(past, 3, playbook="shop")
    await team.start_worker()
    reviews = team.services.reviews
    owner = Person(name="owner", role="owner")
    [proposal] = (await reviews.run_now(owner)).proposals
    await reviews.apply(proposal, owner)
    assert (await reviews.run_now(owner)).status == "skipped"


async def test_intake(keep, team, github, served):  # noqa: F811
    web = await served()
    body = "playbook: shop\nenvironment: staging\nrevision: r1"
    await team.start_worker()
    await web.post("/webhooks/github", **signed(github.hold(issue_event(body.replace("shop", "shoe"), "opened"))))
    await team.client.get_workflow_handle("intake:team/shop#1").result()
    await web.post("/webhooks/github", **signed(github.hold(issue_event(body, "edited"))))
    assert (await team.follow("shop/staging/team/shop#1@r1")).run.status == "deployed"


async def test_claude(keep, claude, slack, team, service):
    service.playbook["steps"]["tide"] = step("tide")
    service.fail("run-migrate", "error: the moon is wrong", unless="grep -qs on state/tide")
    text = 'migrate failed with "the moon is wrong". It ran before the tide. Run tide first.'
    claude.script = [says(tool("read_state"), tool("read_flags"), tool("read_ticket")), plan()]
    claude.script += [
        answer(verdict="lesson", text=text, rule="tide before migrate"),
        plan("tide migrate deploy flags"),
    ]
    assert (await team.run(1, flags=FLAG)).run.status == "deployed"

    service.fail("run-deploy", "no")
    claude.script = [plan("tide migrate deploy flags"), answer(verdict="hand_over", text="Nothing fits.", rule="")]
    waiting = (await team.run(2)).run.id
    await team.decide(waiting, "approve")
    team.lock()
    _keep_store(team.workspace)


def _keep_store(workspace):
    RELEASE.mkdir(parents=True, exist_ok=True)
    copy = workspace.home / "copy.db"
    with closing(sqlite3.connect(workspace.home / "store.db")) as store:
        store.executescript("UPDATE claims SET home = 'a home'")  # it names the host
        store.execute("VACUUM INTO ?", (str(copy),))
    (RELEASE / "store.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
    runs = [as_json(workspace.runs.report(run.id)) for run in workspace.runs.latest(100)]
    lessons = [lesson.model_dump(mode="json") for lesson in workspace.lessons.all()]
    (RELEASE / "store.json").write_text(json.dumps({"runs": runs, "lessons": lessons}, indent=1) + "\n")
