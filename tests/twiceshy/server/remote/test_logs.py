import asyncio
import re

import pytest

from tests.support.components import free_port
from tests.support.team import eventually


async def test_following_ends_when_the_run_waits_for_a_person(cli, remote, team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no room")
    await remote()
    await team.submit(id="org/shop#1")
    followed = await cli("logs", "ORG/shop#1", "--follow", user="auditor")
    assert (followed.code, "no room\n[exited with code 1" in followed.out) == (0, True)
    assert followed.err.startswith("org/shop#1 waits for a person.")
    assert (await cli("logs", "org/shop#1")).out == followed.out

    await team.submit(2)
    queued = await cli("logs", "T-2", "--follow")
    assert queued.err == "T-2 is queued behind org/shop#1, which waits for a person.\n"
    assert (await cli("logs", "T-3")).code == 2


@pytest.mark.heavy
async def test_a_follower_gets_each_line_once_from_another_machine_through_restarts(
    twiceshy, shared_temporal, postgres, team, service, tmp_path, monkeypatch
):
    port = free_port()
    monkeypatch.setenv("TWICESHY_STORE_URL", postgres.new_schema())
    service.playbook["environments"]["staging"]["task_queue"] = "far"
    service.hook("run-deploy", "i=0; while [ ! -f go ]; do echo line $((i += 1)); echo $i >count; sleep 0.1; done")

    async def start(ready, *words):
        with monkeypatch.context() as machine:
            machine.setenv("TWICESHY_HOME", str(tmp_path / words[0]))
            process = await twiceshy.start(*words, "--drain", "0s")
        await process.stderr.readuntil(ready)
        return process

    server = await start(b"Listening on", "serve", "--port", port)
    worker = await start(b"is ready", "worker", "--task-queue", "far")
    await team.submit(worker=False)
    with monkeypatch.context() as laptop:
        laptop.setenv("TWICESHY_SERVER", f"http://127.0.0.1:{port}")
        laptop.setenv("TWICESHY_TOKEN", "auditor-token-for-the-tests")
        follower = await twiceshy.start("logs", "T-1", "--follow")
    seen = await follower.stdout.readuntil(b"line 3\n")

    server.kill()
    worker.terminate()
    await asyncio.gather(server.wait(), worker.wait())
    await eventually(lambda: list((tmp_path / "worker" / "unsent-output").glob("*.json")))
    await start(b"Listening on", "serve", "--port", port)
    await start(b"is ready", "worker", "--task-queue", "far")
    (service.folder / "go").touch()
    out, err = await follower.communicate()
    count = int((service.folder / "count").read_text())
    assert re.findall(r"line (\d+)", (seen + out).decode()) == [str(number + 1) for number in range(count)]
    assert (follower.returncode, (seen + out).count(b"==> "), b"has ended as deployed" in err) == (0, 2, True)
