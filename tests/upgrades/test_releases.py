"""What each release stored opens in this one. `record.py` made the files, and they never change."""

import gzip
import json
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

import worker
from tests.support.temporal import STRICT
from twiceshy.services.run_json import as_json
from twiceshy_core.store.output import Outputs
from twiceshy_core.workspace import Workspace
from workflows.intake import IntakeWorkflow

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())


def holds(now, then):
    """Whether all that was there still is. Keys may have been added."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


@pytest.mark.heavy
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
async def test_its_workflows_replay(release):
    async def histories():
        for path in sorted(release.glob("*.histories.gz")):
            for each in json.loads(gzip.decompress(path.read_bytes())):
                yield WorkflowHistory.from_json(each["id"], each["history"])

    replayer = Replayer(
        workflows=[*worker.WORKFLOWS, IntakeWorkflow],
        workflow_runner=STRICT,
        data_converter=pydantic_data_converter,
    )
    assert len((await replayer.replay_workflows(histories())).replay_failures) == 0
    assert len([history async for history in histories()]) > 20


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_store_opens_whole(release, service):
    home = service.folder / ".twiceshy"
    home.mkdir()
    (home / "store.db").write_bytes(gzip.decompress((release / "store.db.gz").read_bytes()))
    then = json.loads((release / "store.json").read_text())
    workspace = Workspace(service.config_path)

    runs = [workspace.runs.report(run.id) for run in workspace.runs.latest(100)]
    assert holds(json.loads(json.dumps([as_json(report) for report in runs])), then["runs"])
    assert holds([lesson.model_dump(mode="json") for lesson in workspace.lessons.all()], then["lessons"])
    assert workspace.lessons.search("moon", 5) == [then["lessons"][0]["id"]]
    missing = Outputs(workspace.database).after(runs[-1].run.id, 0).missing or ""
    assert ("before twiceshy kept output" in missing) == (release.name in ("0.3.0", "format-4"))
    assert all(workspace.posts.of(report.run.id) for report in runs)
    assert workspace.runs.admit(runs[-1].run.ticket, runs[-1].run.lock) == (runs[-1].run, True)
