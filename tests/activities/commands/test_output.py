import asyncio
import os
import re
from datetime import UTC, datetime, timedelta

from sqlalchemy.exc import OperationalError

from activities.commands import pruning, sending, spool
from activities.commands.records import Record
from tests.support.service import step
from tests.support.team import eventually
from tests.twiceshy.server.pages.samples import stored_run
from twiceshy.services.local import Services
from twiceshy_core.runs.output import as_text
from twiceshy_core.store.output import Outputs
from twiceshy_core.workspace import Workspace

LATER = datetime.now(UTC) + timedelta(days=31)


def shown(workspace, name):
    """Without times."""
    text = "".join(map(as_text, Services(workspace).output.whole(name)))
    return re.sub(r" \(\d.* UTC\)| after [\d.]+s", "", text)


def printing(workspace, run):
    about = {"folder": str(spool.folder_in(workspace.home)), "run_id": run.id, "heading": "trial 1: build"}
    return spool.Spool(about, workspace.redact)


async def test_steps_polls_and_undos_are_shown_live_and_redacted_through_a_store_outage(team, service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    service.config["trials"]["max"] = 1
    ready = {"until": ["sh", "-c", "test -e polled || { touch polled; echo not yet; exit 1; }"], "every": "10ms"}
    service.playbook |= {"steps": {"ready": ready, "warm": step("warm")}, "plan": ["ready", "deploy", "warm"]}
    wait = "while [ ! -f go ]; do sleep 0.05; done"
    service.hook("run-deploy", f"printf 'pushing\\nwith hunter2-'; {wait}; echo hunter2")
    service.fail("run-warm", "cache is \x1b[31mcold")
    service.hook("undo-deploy", "echo going back")
    run_id = await team.submit()
    await eventually(lambda: "pushing" in shown(team.workspace, run_id))
    assert team.services.output.after(run_id).goes_on

    def refuse(*_):
        raise OperationalError("", None, Exception("the store is down"))

    with monkeypatch.context() as outage:
        outage.setattr(Outputs, "add", refuse)
        (service.folder / "go").touch()
        assert (await team.follow(run_id)).trials[0].rolled_back
    await eventually(lambda: not any(spool.folder_in(team.workspace.home).iterdir()))
    assert shown(team.workspace, run_id).replace("with \n", "with ").splitlines() == [
        *("==> trial 1: ready", "not yet", "[finished]"),
        *("==> trial 1: deploy", "pushing", "with [redacted]", "[finished]"),
        *("==> trial 1: warm", "cache is cold", "[exited with code 1]"),
        *("==> trial 1: undo warm", "[finished]"),
        *("==> trial 1: undo deploy", "going back", "[finished]"),
    ]
    assert not team.services.output.after(run_id).goes_on


async def test_pieces_that_are_sent_twice_are_stored_once_and_those_of_no_run_not_at_all(service):
    workspace = Workspace(service.config_path)
    run = stored_run(workspace, "T-1")
    for each in (run, run.but(id="unrecorded")):
        output = printing(workspace, each)
        output.hear(0, b"one\ntwo")
        output.end("finished")
    folder = spool.folder_in(workspace.home)
    (folder / "0-emptied-by-a-power-cut.json").touch()
    files = {path: path.read_bytes() for path in folder.iterdir()}
    for _ in range(2):  # as after a worker was killed between storing them and deleting them
        for path, data in files.items():
            path.write_bytes(data)
        sending.send(workspace)
    assert shown(workspace, run.id) == "==> trial 1: build\none\ntwo\n[finished]\n"
    assert (Outputs(workspace.database).after("unrecorded", 0).pieces, list(folder.iterdir())) == ((), [])


async def test_output_that_nobody_sends_is_bounded_on_disk_and_says_what_was_cut(service):
    workspace = Workspace(service.config_path)
    workspace.redact.patterns = workspace.redact.secrets = ()
    run = stored_run(workspace, "T-1")
    output = printing(workspace, run)
    for number in range(40):
        output.hear(0, f"{number:099}\n".encode() * 500)
        output.flush()
    output.end("finished")
    assert sum(path.stat().st_size for path in spool.folder_in(workspace.home).iterdir()) < 500_000
    await asyncio.to_thread(sending.send, workspace)
    start, cut, end = re.split(r"\[about ([\d,]+) KB of output was cut here\]\n", shown(workspace, run.id))
    assert (int(start.split("\n")[1]), int(end.split("\n")[-3])) == (0, 39)
    assert int(cut.replace(",", "")) + (len(start) + len(end)) // 1000 == 2000 and len(start + end) < 240_000


async def test_pruning_spares_what_is_recent_or_open_or_may_be_alive(service):
    workspace = Workspace(service.config_path)
    ended = stored_run(workspace, "T-1")
    waiting = stored_run(workspace, "T-2", "needs_human")
    commands = workspace.home / "commands"
    records = {
        "ended": {"spool": {"run_id": ended.id}, "ended_at": 1},
        "open": {"spool": {"run_id": waiting.id}, "ended_at": 1},
        "alive": {"spool": {"run_id": ended.id}},
        "unnamed": {"ended_at": 1},
        "older": {"ended_at": 1},
    }
    folders = {name: commands / name.encode().hex().ljust(16, "0") for name in records}
    for name, fields in records.items():
        folders[name].mkdir(parents=True)
        Record(folders[name] / "1-deploy.json").add(**fields)
    for name, days in (("older", -1), ("unnamed", 0.5)):
        os.utime(folders[name], (0, (datetime.now(UTC) + timedelta(days=days)).timestamp()))
    for run in (ended, waiting):
        printing(workspace, run).end("finished")
    sending.send(workspace)

    pruning.prune(workspace, LATER - timedelta(days=3))
    assert all(folder.exists() for folder in folders.values()) and "finished" in shown(workspace, ended.id)
    pruning.prune(workspace, LATER)
    assert [name for name, folder in folders.items() if folder.exists()] == ["open", "alive", "unnamed"]
    assert re.fullmatch(r"\[.* pruned, .*`keep_output_days`\.\]\n", shown(workspace, ended.id))
    assert "finished" in shown(workspace, waiting.id)
