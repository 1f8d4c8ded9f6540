"""The smaller commands."""

import shutil

from twiceshy.lab.bench.worlds.ops.failed import CommandFailed
from twiceshy.lab.bench.worlds.world import World


def sql(world: World, statement: str) -> str:
    with world.connect() as database:
        if world.conditions.database == "postgres":
            database.query("SET lock_timeout = '200ms'")
        return "\n".join("|".join(map(str, row)) for row in database.query(statement))


def sync_config(world: World) -> str:
    shutil.copytree(world.home / "upstream", world.home / "config", dirs_exist_ok=True)
    return f"{len(world.conditions.supplied)} file(s) synced"


def workers(world: World, action: str) -> str:
    """`pause`, `resume` or `status`."""
    if action != "status":
        world.paused = action == "pause"
        if world.conditions.holder == "workers":
            world.end_transaction()
            if not world.paused:
                world.begin_transaction()
    return "paused" if world.paused else "running"


def warm(world: World) -> str:
    for instance in world.fleet.serving:
        status, body = instance.ask("warm")
        if status != 200:
            raise CommandFailed(f"{instance.name} answered {status}: {body}")
    return "done"


def flag(world: World, environment: str, key: str, state: str = "") -> str:
    flags = world.flags(environment)
    if not state:
        return flags.get(key, "missing")
    if flags.get(key) not in ("on", "off"):
        raise CommandFailed(f"no active flag named {key}")
    world.set_flags(flags | {key: state}, environment)
    return state
