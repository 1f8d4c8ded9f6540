import json

import pytest

from tests.support.samples import lesson
from tests.twiceshy_core.learning.memory.samples import advice
from twiceshy.cli.lessons import export
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace

CONFIG = "playbooks: {shop: {environments: {staging: {}}, deploy: {run: [up]}, smoke: {checks: [{run: [ok]}]}}}"


@pytest.fixture
def config(tmp_path, monkeypatch):
    """Four changes to the addendum, among saves that change no item."""
    monkeypatch.delenv("TWICESHY_HOME", raising=False)
    path = tmp_path / "twiceshy.yaml"
    path.write_text(CONFIG)
    slow = lesson("wait >= 60", id="a").but(text="Slow.")
    note = advice("Ask\n- first.", id="b", playbook="shop")
    narrowed = slow.but(rule=slow.rule.but(when={"migration": "big"}))
    saves = [slow.but(status="provisional"), slow, slow.but(why="again"), advice("another playbook's"), note, narrowed]
    Workspace(path).lessons.save([*saves, note.but(status="retired")])
    return path


def test_every_version_can_be_printed(config, capsys):
    export(config, "Shop", version=2)
    assert capsys.readouterr().out == (
        "# Addendum to shop, version 2\n\n- `wait >= 60`: Slow. (a)\n- Advice: Ask - first. (b)\n"
    )
    export(config, "shop", json=True)
    latest = json.loads(capsys.readouterr().out)
    items, _, idle = latest["text"].partition("\n\n## Not in force now")
    assert (latest["version"], items.splitlines()[2:]) == (4, ["- `wait >= 60 when migration = big`: Slow. (a)"])
    assert "unknown fact 'migration'" in idle


def test_a_diff_touches_only_the_item_that_changed(config, capsys):
    export(config, "shop", since=3)
    changed = [line for line in capsys.readouterr().out.splitlines() if line.startswith(("+- ", "-- "))]
    assert changed == ["-- Advice: Ask - first. (b)"]


@pytest.mark.parametrize("asked", [{"version": 5}, {"version": -1}, {"since": 5}])
def test_a_version_that_never_was_is_refused(config, asked):
    with pytest.raises(InputError, match="has versions 0 to 4"):
        export(config, "shop", **asked)
