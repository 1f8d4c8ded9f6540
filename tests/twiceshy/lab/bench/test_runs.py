import asyncio
import json
import os
import signal
from pathlib import Path

import pytest

from tests.support.anthropic import plan
from twiceshy.lab.bench import arms, runner
from twiceshy.lab.bench.results import BrainChoice, Series
from twiceshy.lab.bench.scores import card

pytestmark = pytest.mark.heavy


def invoices(arm, **brain):
    return Series(playbook="invoices", arm=arm, seed=1, brain=BrainChoice(**brain))


async def test_only_the_arms_that_remember_pass_first_time(twiceshy, claude, monkeypatch, tmp_path):
    theirs = {"TWICESHY_HOME": tmp_path / "home", "TWICESHY_STORE_URL": "nonsense", "TEMPORAL_ADDRESS": "127.0.0.1:9"}
    for name, value in theirs.items():
        monkeypatch.setenv(name, str(value))

    ended = await twiceshy("bench", "invoices", "--arm=1", "--arm=4", "--arm=6", "--json")

    assert ended.code == 0, ended.err
    said = json.loads(ended.out)
    scores = {each["arm"]: each for each in said["tuned_on"]["arms"]}
    counts = {key: [scores[arm][key]["count"] for arm in (1, 4, 5, 6)] for key in ("deployed", "first_try")}
    assert counts == {"deployed": [1, 5, 5, 5], "first_try": [0, 0, 3, 3]}
    assert [scores[arm]["repeated_mistakes"]["count"] for arm in (4, 5)] == [3, 0]
    assert (said["brain"], len(said["results"])) == ("rules", 20)
    assert not (tmp_path / "home").exists()


async def test_claude_is_measured_and_its_fallbacks_are_counted(claude, service):
    claude.script = [plan("deploy migrate"), "sign-in page", "sign-in page", "sign-in page"]
    claude.script += [plan("migrate deploy")] * 3
    series = invoices(arms.RETRIES, **service.config["brain"])

    played = await runner.run([series], lambda *_: None)

    assert [trial.plan for trial in played.results[0].trials] == ["deploy → migrate"] * 2
    [scores] = card(played.results).arms
    assert (scores.fallbacks.count, claude.script) == (1, [])
    assert scores.cost_usd > 0


async def test_a_playbook_that_breaks_down_is_scored_under_no_arm():
    unconfigurable = invoices(arms.TWICESHY, base_url="not a url")
    played = await runner.run([invoices(arms.RUNBOOK), unconfigurable], lambda *_: None)
    assert ([each.arm for each in played.breakdowns], played.results) == ([5], ())


async def test_ctrl_c_leaves_nothing_behind(twiceshy, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    process = await twiceshy.start("bench", "invoices", "--arm=3")
    while not list(scratch.glob("*/*/.twiceshy/store.db.blank")) or not processes_with(scratch, in_folder=True):
        assert process.returncode is None
        await asyncio.sleep(0.1)

    os.killpg(process.pid, signal.SIGINT)
    out, err = await process.communicate()

    assert (process.returncode, out, b"Traceback" in err) == (1, b"", False)
    while processes_with(scratch):
        await asyncio.sleep(0.2)
    assert list(scratch.iterdir()) == []


def processes_with(scratch, in_folder=False):
    """Those that work in the folder or, unless `in_folder`, name it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            seen = [str((process / "cwd").readlink()), "" if in_folder else (process / "cmdline").read_text()]
        except (OSError, ValueError):
            continue
        found += [process.name] if str(scratch) in " ".join(seen) else []
    return found
