"""Lessons that 0.3.0 proved and should not have. `record_0_3_0.py` made the store."""

import gzip
from pathlib import Path

import pytest

from tests.support.service import step

STORE = Path(__file__).with_name("releases") / "0.3.0" / "harmful_lessons.db.gz"
RUNBOOKS = {
    "backed": ["backup", "migrate", "deploy"],
    "audited": ["migrate", "audit", "deploy"],
    "preset": ["migrate", "deploy"],
    "sound": ["deploy", "migrate"],
}


@pytest.fixture(autouse=True)
def stored(service):
    steps = {"backup": step("backup"), "audit": step("audit")}
    for name, plan in RUNBOOKS.items():
        service.config["playbooks"][name] = service.playbook | {"steps": steps, "plan": plan}
    (service.folder / ".twiceshy").mkdir()
    (service.folder / ".twiceshy" / "store.db").write_bytes(gzip.decompress(STORE.read_bytes()))


async def test_they_become_contested_and_shape_no_plan(team):
    assert {status for status, _ in team.lessons()} == {"proven"}
    for number, (name, runbook) in enumerate(RUNBOOKS.items(), 11):
        [trial] = (await team.run(number, playbook=name)).trials
        assert list(trial.plan.steps) == (["migrate", "deploy"] if name == "sound" else runbook)
    assert team.lessons() == [
        ("contested", "migrate before backup"),
        ("contested", "deploy before audit"),
        ("contested", "deploy before migrate"),
        ("proven", "migrate before deploy"),
    ]


async def test_each_still_leads_to_the_trial_that_taught_it(team):
    service = team.services.lessons
    assert [bool(service.record(lesson.id).evidence) for lesson in service.all()] == [True] * 4
    assert "log line of twiceshy's own" in service.all("preset")[0].why
