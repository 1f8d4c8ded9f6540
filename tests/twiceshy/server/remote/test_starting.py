"""What a new process does: what it imports, how it completes, and what it says in a fresh clone."""

import re
import subprocess

import pytest

from tests.twiceshy_core.review.history import PLAYBOOK, Past, flag_trap

SLOW = r"(sqlalchemy|temporalio|fastapi|httpx|yaml|asyncio|twiceshy_core\.(config|store)|twiceshy\.services)\b.*"


async def test_a_remote_status_or_show_imports_nothing_slow(cli, served, team, service, twiceshy, monkeypatch):
    service.config["playbooks"]["billing"] = PLAYBOOK
    with Past(team.workspace) as past:
        flag_trap(past, 1)
    cli.aim((await served()).base_url)
    monkeypatch.setenv("TWICESHY_TOKEN", "auditor-token-for-the-tests")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for words in (["status"], ["show", "OPS-1"]):
        done = await twiceshy(*words)
        imported = re.findall(r"(?m)^import time:.*\| +(\S+)$", done.err)
        assert (done.code, "billing" in done.out, "twiceshy.cli.remote" in imported) == (0, True, True)
        assert [name for name in imported if re.fullmatch(SLOW, name)] == []


def test_bash_completes_commands_and_options():
    script = """
        eval "$(twiceshy --show-completion)"
        offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _twiceshy_completion twiceshy; echo "${COMPREPLY[*]}"; }
        offer twiceshy lessons ret
        offer twiceshy deploy --fl
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == ["retire", "--flag"]


@pytest.mark.heavy
async def test_submit_says_loudly_when_only_this_machine_has_the_ticket(twiceshy, service, shared_temporal):
    done = await twiceshy("submit", service.ticket(1))
    assert (done.code, "queued" in done.out) == (0, True)
    assert f"NOTHING WILL DEPLOY THIS YET. It is queued only on this machine, in {service.folder}" in done.err
    assert "TWICESHY_SERVER" in done.err
