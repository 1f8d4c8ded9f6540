"""Calls the real Claude, at a cost: LIVE_ANTHROPIC_KEY=... .venv/bin/pytest -m live"""

import os

import pytest


@pytest.mark.live
@pytest.mark.timeout(600)
async def test_claude_learns_that_the_flag_comes_first(team, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", os.environ["LIVE_ANTHROPIC_KEY"])
    service.config["brain"] = {"kind": "claude", "reuse_plans": False}
    service.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    reports = []
    for number in (1, 2):
        service.flags["invoices_v2"] = False
        service.put(invoices_v2="off")
        reports.append(await team.run(number, flags={"invoices_v2": True}))
    assert [(report.run.status, report.run.fallback) for report in reports] == [("deployed", None)] * 2
    assert [trial.brain for trial in reports[1].trials] == ["claude"]
