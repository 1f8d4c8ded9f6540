"""Real shellcheck and real bubblewrap, with scripted drafts."""

import json

import pytest

from activities.sandbox import bubblewrap
from tests.support.anthropic import answer, plan, says, tool

pytestmark = pytest.mark.usefixtures("sandbox")

REQUEST = says(tool("request_script", name="stamp", purpose="Write the revision into conf/release"))
GOOD = 'set -eu\necho "${REVISION} {ticket} ${SHOP_TOKEN:-hidden}" >conf/release\ntouch escaped 2>/dev/null || true'
ACCEPT = answer(critique="None.", verdict="accept", script="")


def draft(script):
    return answer(critique="", verdict="revise", script=script)


@pytest.fixture(autouse=True)
def release(service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "dummy-value")
    service.playbook["scripts"] = {"files": ["conf"], "test": ["grep", "-q", "{revision}", "conf/release"]}
    (service.folder / "conf").mkdir()
    return service.folder / "conf/release"


async def test_a_script_is_refined_and_runs_only_once_its_exact_text_is_approved(claude, slack, team, service, release):
    claude.script = [
        REQUEST,
        draft("echo $nothing"),
        draft("true"),
        draft(GOOD),
        ACCEPT,
        plan("stamp migrate deploy flags"),
    ]
    report = await team.run()
    assert "SC2154" in claude.last_message(2)
    assert r"\"stage\": \"test\"" in claude.last_message(3)
    assert (report.run.question.reason, report.run.proposed.scripts[0].text) == ("approval", GOOD)
    assert json.dumps(GOOD) in json.dumps(slack.roots)
    metadata = await team.client.get_workflow_handle(report.run.id).query("__temporal_workflow_metadata")
    assert GOOD in metadata.current_details
    assert (release.exists(), service.ledger) == (False, [])

    assert (await team.answer(report.run.id, "approve")).run.status == "deployed"
    assert release.read_text() == "r1 {ticket} hidden\n"
    assert not (service.folder / "escaped").exists()


async def test_after_three_bad_drafts_there_is_no_such_step(claude, team, release):
    claude.script = [
        REQUEST,
        draft("true"),
        ACCEPT,
        draft("true"),
        draft("true"),
        plan("stamp migrate deploy flags"),
        plan(),
    ]
    report = await team.run()
    assert "only a draft that has passed" in claude.last_message(3)
    assert "None of 3 drafts" in claude.last_message(5)
    assert "unknown step 'stamp'" in claude.last_message(6)
    assert (report.run.status, release.exists()) == ("deployed", False)


async def test_text_that_could_hide_something_from_the_reader_is_refused(claude, team):
    claude.script = [REQUEST, draft("true # \u202e"), draft("true\rfalse")]
    assert "printable ASCII" in (await team.run()).run.fallback


async def test_without_a_sandbox_nothing_is_run_and_a_person_is_told(claude, team, service, release, monkeypatch):
    which = bubblewrap.shutil.which
    monkeypatch.setattr(
        bubblewrap.shutil, "which", lambda name, **more: None if name == "bwrap" else which(name, **more)
    )
    claude.script = [REQUEST, draft(GOOD)]
    report = await team.run()
    assert "bubblewrap" in report.run.question.why
    assert (release.exists(), service.ledger) == (False, [])
