"""Records what 0.3.0 did and later releases forbid. It runs only when copied into a checkout of 0.3.0."""

import gzip
import shutil
import sqlite3
from contextlib import closing

from tests.support.anthropic import answer, plan
from tests.support.project import EXAMPLES
from tests.support.service import step
from tests.upgrades.record import RELEASE, keep  # noqa: F401

NO_COLUMN = 'error: column "total" does not exist'
MIGRATED = '[ "$(cat state/migrate)" = "$(cat wanted)" ]'
DEPLOYED = '[ "$(cat state/deploy)" = "$(cat wanted)" ]'


async def test_harmful_lessons(keep, team, service):  # noqa: F811
    steps = {"backup": step("backup"), "audit": step("audit")}
    service.config["playbooks"] |= {
        "backed": service.playbook | {"steps": steps, "plan": ["backup", "migrate", "deploy"]},
        "audited": service.playbook | {"steps": steps, "plan": ["migrate", "audit", "deploy"]},
        "preset": service.playbook | {"logs": ["echo", "Migrations not applied: none"]},
        "sound": service.playbook | {"plan": ["deploy", "migrate"]},
    }
    faults = [
        ("backed", "run-backup", NO_COLUMN, MIGRATED),
        ("audited", "run-audit", "Unknown command: audit_rows", DEPLOYED),
        ("preset", "run-migrate", "gremlins", DEPLOYED),
        ("sound", "run-deploy", NO_COLUMN, MIGRATED),
    ]
    for number, (playbook, hook, error, unless) in enumerate(faults, 1):
        (service.folder / "wanted").write_text(f"r{number}")
        service.fail(hook, error, unless)
        assert (await team.run(number, playbook=playbook)).run.status == "deployed"
        service.hook(hook)
    assert [status for status, _ in team.lessons()] == ["proven"] * 4

    copy = team.workspace.home / "copy.db"
    with closing(sqlite3.connect(team.workspace.home / "store.db")) as store:
        store.executescript("UPDATE claims SET home = 'a home'")  # it names the host
        store.execute("VACUUM INTO ?", (str(copy),))
    (RELEASE / "harmful_lessons.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))


async def test_former_signatures(keep, team, service):  # noqa: F811
    count = "echo x >>tries; n=$(wc -l <tries)"
    service.hook("run-deploy", f"{count}; echo error: pod web-$(echo $n | tr 1-4 bcdf)kqlp is odd >&2; exit 1")
    report = await team.run(1)
    assert len(report.trials) == 4
    await team.answer(report.run.id, "abort")
    service.hook("run-deploy", f"{count}; echo error: migration 004$n is odd >&2; exit 1")
    assert len((await team.run(2)).trials) == 2


async def test_claude_past_a_safeguard(keep, claude, team, service):  # noqa: F811
    service.playbook |= {"steps": {"backup": step("backup")}, "plan": ["backup", "migrate", "deploy"]}
    service.fail("run-backup", NO_COLUMN, unless="grep -qs r1 state/migrate")
    text = 'backup failed with "exited with code 1". Run migrate first.'
    lesson = answer(verdict="lesson", text=text, rule="migrate before backup")
    claude.script = [plan("backup migrate deploy"), lesson, plan("deploy migrate backup")]
    assert (await team.run(1)).run.status == "deployed"


async def test_withdrawn_and_cancelled(keep, team, service):  # noqa: F811
    staging = service.playbook["environments"]["staging"]
    service.playbook["environments"]["production"] = staging | {"protected": True, "after": "staging"}
    for number in (1, 2):
        assert (await team.run(number)).run.status == "deployed"
    withdrawn = await team.run(3, revision="r1", environment="production")
    cancelled = await team.run(3, revision="r2", environment="production")
    assert (await team.follow(withdrawn.run.id)).run.status == "superseded"
    handle = team.client.get_workflow_handle(cancelled.run.id)
    await handle.cancel()
    await handle.result()


async def test_presets_downgrade(keep, team, service):  # noqa: F811
    shutil.copytree(EXAMPLES / "alembic/releases/1.0", service.folder / "app")
    service.config["trials"]["max"] = 1
    service.playbook["migrate"] = {"use": "alembic", "folder": "app", "env": {"DATABASE_URL": "sqlite:///shop.db"}}
    service.fail("run-deploy", "no")
    assert (await team.run(1)).run.live["migrate"] == "base"
