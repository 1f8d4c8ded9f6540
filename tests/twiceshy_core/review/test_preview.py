import json

import pytest

from tests.twiceshy_core.review.history import PLAYBOOK, Past, new_workspace, tried
from twiceshy.cli import preview
from twiceshy_core.model import InputError
from twiceshy_core.runs.scripts import Script


@pytest.fixture
def plan(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("TWICESHY_HOME", raising=False)

    def shown(environment):
        ticket = {"id": "OPS-1", "playbook": "billing", "environment": environment, "revision": "1.1"}
        (tmp_path / "ticket.json").write_text(json.dumps(ticket))
        preview.plan(tmp_path / "twiceshy.yaml", tmp_path / "ticket.json", json=False)
        return " ".join(capsys.readouterr().out.split())

    return shown


def test_a_protected_environment_shows_the_plan_that_passed_with_its_script(tmp_path, plan):
    live = {"url": "http://127.0.0.1:1", "protected": True, "after": "staging"}
    playbook = PLAYBOOK | {"environments": PLAYBOOK["environments"] | {"live": live}, "scripts": {"test": ["true"]}}
    workspace = new_workspace(tmp_path, playbooks={"billing": playbook})
    with pytest.raises(InputError, match="has not passed in staging"):
        plan("live")
    script = Script(name="warm", about="Warms the cache", text="touch warm")
    with Past(workspace) as past:
        past.run(tried("migrate deploy warm flags", scripts=(script,), boot_timeout=90))
    shown = plan("live")
    assert "deploy true 90" in shown
    assert "warm a drafted script: Warms the cache" in shown
    assert "the plan that passed in billing/staging/OPS-1@1.1" in shown


def test_a_preset_is_shown_in_words(tmp_path, plan):
    deploy = {"use": "docker", "image": "billing:v{revision}", "container": "web", "tool": ["sh", "./docker"]}
    (tmp_path / "docker").write_text("echo Error: No such container: web >&2; exit 1")
    new_workspace(tmp_path, playbooks={"billing": PLAYBOOK | {"deploy": deploy}})
    assert "replace the container web with billing:v1.1, using `sh ./docker`" in plan("staging")
