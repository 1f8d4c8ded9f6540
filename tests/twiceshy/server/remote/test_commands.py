import json
import shlex
from pathlib import Path

import pytest

from tests.twiceshy_core.review.history import PLAYBOOK, Past, flag_trap

LOCAL = {"init", "demo", "bench", "worker", "serve"}


def names(group, above=""):
    for name, each in group.commands.items():
        yield from names(each, f"{name} ") if hasattr(each, "commands") else [above + name]


@pytest.mark.heavy
async def test_every_other_command_works_remotely_and_prints_what_it_does_on_the_servers_machine(
    cli, command, remote, team, service, shared_temporal, monkeypatch
):
    service.playbook["environments"]["live"] = service.playbook["environments"]["staging"]
    service.playbook["steps"] = {"reindex": {"run": ["true"], "approval": True}}
    gated = service.playbook | {"plan": ["reindex", "deploy"]}
    service.config["playbooks"] |= {"billing": PLAYBOOK, "gated": gated}
    copy = {"create": ["true"], "destroy": ["true"], "vars": {"to": "copy"}, "steps": ["deploy"]}
    copied = {
        "environments": {"staging": {"vars": {"to": "real"}, "rehearsal": copy}},
        "deploy": {"run": ["true", "{to}"]},
    }
    service.config["playbooks"]["copied"] = copied | {"smoke": {"checks": [{"run": ["true"]}]}}
    with Past(team.workspace) as past:
        flag_trap(past, 3)
    web = await remote()
    Path("ticket.yaml").write_text("{id: T-1, playbook: shop, environment: staging, revision: r1}")
    Path("gated.yaml").write_text("{id: G-1, playbook: gated, environment: staging, revision: r9}")
    Path("copied.yaml").write_text("{id: C-1, playbook: copied, environment: staging, revision: r1}")
    untried = set(names(command)) - LOCAL

    async def do(line, code=0):
        words = shlex.split(line)
        untried.difference_update({words[0], " ".join(words[:2])})
        done = await cli(*words, user="boss")
        assert done.code == code, (line, done)
        return done

    async def read(line, code=0):
        for each in (line, f"{line} --json"):
            there = await do(each, code)
            cli.aim("")
            assert await do(f"{each} --config {service.config_path}", code) == there
            cli.aim(web.base_url)
        return there.out

    await read("plan ticket.yaml")
    await do("run ticket.yaml")
    await do("deploy shop staging r1 --id T-1")
    await do("submit ticket.yaml")
    await do("promote T-1 live")
    await do("deploy shop staging r2")
    await do("rollback shop staging")
    assert service["deploy"] == "r1"
    await do("status shop --check", 1)  # the two environments share their files, so one has drifted
    await read("status")
    assert "deploy" in (await do("logs shop/live/T-1@r1 --follow")).out
    await do("incident shop/live/T-1@r1 --note broken")
    await do(f"known clear {json.loads(await read('known list'))[0]['id']}")
    await do("rehearse copied.yaml")
    await do("lock shop staging --note audit --until 2h")
    await read("list")
    await do("unlock shop staging")
    await do("run gated.yaml", 3)
    await read("show G-1")
    await read("show G-2", 2)
    await do("resume G-1")
    await do("run gated.yaml", 3)
    await do("takeover G-1")
    await do("abort G-1")
    await do("run gated.yaml", 1)
    await do("approve G-1", 1)
    await do("resolve G-1", 1)

    await do("teach shop 'Mind the gap'")
    lesson = json.loads((await do("lessons add shop Flags --rule 'flags before migrate' --json")).out)["id"]
    await do(f"lessons retire {lesson}")
    await do(f"lessons restore {lesson}")
    for line in ("lessons list", f"lessons show {lesson}", "lessons export shop"):
        await read(line)
    await read("lessons list shopp", 2)

    await do("review --force")
    [proposal] = [each["id"] for each in json.loads(await read("proposals list --status pending"))]
    await read(f"proposals show {proposal}")
    await do(f"proposals apply {proposal}")
    await read(f"skills show {json.loads(await read('skills list'))[0]['name']}")
    await do(f"proposals revert {proposal}")
    await do(f"proposals dismiss {proposal}", 2)
    await do("reviews settings min_runs=5")
    assert (await cli("reviews", "settings", "min_runs=6", user="oncall")).code == 1
    for line in ("reviews list", "reviews show", "reviews settings", "report", "export"):
        await read(line)
    assert "<svg" in (await do("report --html")).out
    assert "ok" in (await do("doctor")).out

    assert untried == set(), "add each new command to this test"
    assert {each.name for each in Path().iterdir()} == {"ticket.yaml", "gated.yaml", "copied.yaml"}
