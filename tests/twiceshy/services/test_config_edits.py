import json
import logging
import os

import pytest

from tests.support.edits import settle, take_up
from tests.support.samples import PLAYBOOK, lesson
from tests.support.service import step
from tests.support.team import eventually
from twiceshy.services import last_config
from twiceshy.services.config_edits import ConfigEdits
from twiceshy.services.doctor import check_config
from twiceshy.services.workers import claim_home
from twiceshy_core.file_locks import lock
from twiceshy_core.workspace import Workspace


@pytest.fixture
def workspace(service, caplog):
    caplog.set_level(logging.INFO, "twiceshy")
    workspace = Workspace(service.config_path)
    workspace.home.mkdir()
    return workspace


def with_trials(service, count):
    return json.dumps(service.config | {"trials": {"max": count}})


def test_an_edit_counts_however_the_file_is_replaced(service, workspace, caplog):
    edits = ConfigEdits(workspace)
    path = service.config_path
    draft = service.folder / "draft"
    settle(edits)
    assert caplog.messages == []

    def in_place_with_the_old_time(text):
        before = path.stat()
        path.write_text(text)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def renamed(text):
        draft.write_text(text)
        draft.replace(path)

    def linked(text):
        target = service.folder / f"release-{hash(text)}"
        target.write_text(text)
        draft.symlink_to(target)
        draft.replace(path)

    with lock(workspace.home / "workers.lock", shared=True):
        for count, write in enumerate((renamed, in_place_with_the_old_time, linked, linked), 5):
            write(with_trials(service, count))
            settle(edits)
            assert workspace.config.trials.max == count
            claim_home(Workspace(path))  # a command still finds that the home is its config's
    assert caplog.messages == ["The config was edited: trials. Open runs keep the playbook that they have."] * 4
    path.write_text("playbooks: [")
    assert last_config.forgiving(path).config.trials.max == 8


@pytest.mark.parametrize("text", ["playbooks: [", "", '{"playbooks": {}}', None])
def test_a_file_that_does_not_load_is_reported_once_and_changes_nothing(service, workspace, caplog, text):
    edits = ConfigEdits(workspace)
    before = workspace.config
    service.config_path.unlink() if text is None else service.config_path.write_text(text)
    settle(edits, 20)
    [said] = caplog.messages
    assert "the last one that did stays in force" in said and str(service.config_path) in said
    service.save()
    settle(edits)
    assert caplog.messages[1:] == ["The config loads again, and is as it was."]
    assert workspace.config is before


def test_half_a_file_is_not_taken_for_the_whole_even_if_it_loads(service, workspace):
    edits = ConfigEdits(workspace)
    half = f"playbooks: {json.dumps(service.config['playbooks'])}\n"
    before = workspace.config
    service.config_path.write_text(half)
    settle(edits, 3)
    assert workspace.config is before
    service.config_path.write_text(half + "trials: {max: 9}")
    settle(edits)
    assert workspace.config.trials.max == 9


def test_a_variable_that_only_a_restart_can_set_is_named(service, workspace, caplog):
    service.config["users"] = {"sam": {"token_env": "NOT_SET_HERE"}}
    service.save()
    settle(ConfigEdits(workspace))
    assert "NOT_SET_HERE is not set" in caplog.messages[-1] and "restart" in caplog.messages[-1]


def test_a_process_with_an_older_playbook_leaves_a_newer_ones_lessons_alone(workspace):
    workspace.lessons.save([lesson("deploy before migrate", playbook_version=2)])
    pinned = PLAYBOOK.but(deploy=PLAYBOOK.deploy.but(after=("migrate",)))
    workspace.lessons.align_with({"shop": pinned})
    assert [each.status for each in workspace.lessons.all()] == ["proven"]
    workspace.lessons.align_with({"shop": pinned.but(version=2)})
    assert [each.status for each in workspace.lessons.all()] == ["contested"]


async def test_a_worker_follows_edits_while_an_open_run_keeps_its_playbook(service, team, slack, monkeypatch):
    monkeypatch.setenv("SAMS", "a-value-that-is-named-later")
    settings = service.config.pop("slack")
    release = service.hold("run-migrate")
    first = await team.submit(1)
    await eventually(lambda: service.ledger)

    service.config |= {"slack": settings, "users": {"sam": {"token_env": "SAMS"}}}
    service.playbook |= {"steps": {"warm": step("warm")}, "plan": ["migrate", "deploy", "flags", "warm"]}
    take_up(team)
    release()
    assert (await team.follow(first)).trials[0].plan.steps == ("migrate", "deploy", "flags")

    del service.config["users"]
    service.config["trials"]["max"] = 1
    take_up(team)
    service.hook("run-warm", 'echo "inherited <$SAMS>, read a-value-that-is-named-later"; exit 1')
    assert (await team.run(2)).trials[0].failure.output == "inherited <>, read [redacted]"
    await eventually(lambda: slack.messages)


def test_doctor_tells_of_an_edit_that_was_not_taken_up(service, workspace):
    assert check_config(workspace).status == "ok"
    service.config_path.write_text(with_trials(service, "many"))
    _, status, detail = check_config(workspace)
    assert (status, "trials.max" in detail) == ("problem", True)
