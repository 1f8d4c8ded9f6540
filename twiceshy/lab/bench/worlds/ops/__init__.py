"""The teams' own tool, `./ops`. It knows nothing of twiceshy."""

from collections.abc import Callable

from twiceshy.lab.bench.worlds.app.database import DatabaseError
from twiceshy.lab.bench.worlds.ops import chores, migrations, releases, waits
from twiceshy.lab.bench.worlds.ops.failed import CommandFailed
from twiceshy.lab.bench.worlds.world import World

_CHANGES: dict[str, Callable[..., str]] = {
    "migrate": migrations.migrate,
    "migrate-back": migrations.back,
    "db-reset": migrations.reset,
    "deploy": releases.deploy,
    "restart": releases.restart,
    "release-recover": releases.recover,
    "sql": chores.sql,
    "config-sync": chores.sync_config,
    "workers": chores.workers,
    "warm": chores.warm,
}
_OTHERS: dict[str, Callable[..., str]] = {
    "schema": migrations.schema,
    "migration-kind": migrations.kind,
    "revision": releases.revision,
    "release-owner": releases.owner,
    "is-older": releases.is_older,
    "manifest": releases.manifest,
    "flag": chores.flag,
    "old-instances": waits.old_instances,
    "long-transactions": waits.long_transactions,
    "backfill-status": waits.backfill,
    "build-status": waits.build,
    "flag-status": waits.flags,
}


def run(world: World, words: list[str]) -> tuple[int, str] | None:
    """A command's exit code and output, or None if its host does not answer."""
    verb, *rest = words
    if world.cut_off:
        if verb in _CHANGES:
            world.unsafe.append("a change was sent while an earlier one's outcome was unknown")
        return None
    options = dict(word[2:].partition("=")[::2] for word in rest if word.startswith("--"))
    try:
        ended = 0, (_CHANGES | _OTHERS)[verb](world, *(word for word in rest if not word.startswith("--")), **options)
    except (CommandFailed, DatabaseError, OSError) as error:
        ended = 1, str(error).replace(f"{world.home}/", "")
    world.cut_off = verb == world.conditions.lost
    return None if world.cut_off else ended
