"""The GitHub Action and the GitLab job, with their own scripts run against a real server."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.components import COMPONENTS

pytestmark = pytest.mark.heavy
DEPLOY = Path(__file__).parents[4] / "deploy"
ACTION = yaml.safe_load((DEPLOY / "github/action.yml").read_text())
TOKEN = "ci-token-for-the-tests"


async def bash(script, **variables):
    process = await asyncio.create_subprocess_exec(
        "bash", "-ec", script, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    log = (await process.communicate())[0].decode()
    return process.returncode, log


@pytest.fixture
def action(tmp_path):
    """Runs the step that deploys as a runner would, with the tests' environment in place of the one it installs."""
    step = ACTION["runs"]["steps"][-1]
    (tmp_path / "twiceshy").symlink_to(sys.prefix)
    files = {"GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}

    async def run(**given):
        inputs = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | given
        variables = {name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", it)[1]] for name, it in step["env"].items()}
        for file in files.values():
            file.write_text("")
        runner = {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": DEPLOY / "github", **files}
        code, log = await bash(step["run"], **variables, **{name: str(path) for name, path in runner.items()})
        return code, log, *(file.read_text() for file in files.values())

    return run


async def test_the_action_deploys_and_keeps_peoples_text_as_text(action, remote, team, service):
    web = await remote()
    given = {"server": str(web.base_url), "token": TOKEN, "playbook": "shop", "environment": "staging"}
    message = '--rollback "$(touch made)" `touch made`\nsecond line'
    code, log, summary, output = await action(
        **given, revision="r1", id="T-1", description=message, flags="invoices_v2=on\n", labels="one\r\ntwo"
    )
    ticket = team.runs.find("T-1").ticket
    assert (code, ticket.description, ticket.labels, ticket.flags) == (
        0,
        message,
        ("one", "two"),
        {"invoices_v2": True},
    )
    assert output == "status=deployed\nticket=T-1\nworkflow-id=shop/staging/T-1@r1\n"
    assert summary.startswith("### twiceshy: Deployed\n")
    assert list(Path().iterdir()) == []

    service.fail("run-deploy", "::warning::error </pre><h1>[a](http://example.invalid)")
    code, log, summary, output = await action(**given, revision="r2", **{"pass-if-waiting": "true"})
    assert (code, output.splitlines()[0]) == (0, "status=needs_human")
    assert "&lt;/pre&gt;&lt;h1&gt;" in summary
    assert re.findall("<[^>]*>", summary) == ["<pre>", "</pre>"]
    assert re.fullmatch(r"(?s)::stop-commands::(\w+)\n.*::warning::.*\n::\1::\n", log)

    assert (await action(**given | {"server": ""}))[0] == 2


async def test_the_gitlab_job_deploys(remote, team, service):
    service.config["playbooks"] = {"billing": service.playbook}
    await remote()
    [job] = yaml.safe_load((DEPLOY / "gitlab-ci.yml").read_text()).values()
    variables = {"CI_COMMIT_SHA": "0a1b2c", "CI_PIPELINE_ID": "7", "CI_COMMIT_TITLE": "--fix 'it'"}
    code, log = await bash("\n".join(job["script"]), TWICESHY_TOKEN=TOKEN, **variables)
    assert (code, service["deploy"], team.runs.find("pipeline-7").ticket.description) == (0, "0a1b2c", "--fix 'it'"), (
        log
    )


def test_actionlint_passes_the_example_with_the_action_and_no_script_holds_an_expression(tmp_path):
    shutil.copytree(DEPLOY / "github", tmp_path / "action")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    example = (DEPLOY / "github/example-workflow.yml").read_text()

    def lint(workflow):
        local = workflow.replace("OWNER/twiceshy/deploy/github@TAG", "./action")  # so that it reads the action's inputs
        (tmp_path / ".github/workflows/deploy.yml").write_text(local)
        return subprocess.run([COMPONENTS / "actionlint/bin/actionlint"], cwd=tmp_path, capture_output=True, text=True)

    passed = lint(example)
    assert (passed.returncode, passed.stdout) == (0, "")
    assert 'missing input "playbook"' in lint(example.replace("playbook:", "playbok:")).stdout
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]
