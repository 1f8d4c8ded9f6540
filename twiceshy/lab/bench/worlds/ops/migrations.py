"""The migrator."""

import re
from contextlib import closing

from twiceshy.lab.bench.worlds.app.database import Connection, DatabaseError
from twiceshy.lab.bench.worlds.ops.failed import CommandFailed
from twiceshy.lab.bench.worlds.world import World, checksum

_LOCK = 72707369


def schema(world: World) -> str:
    with world.connect() as database:
        version, dirty = database.query("SELECT version, dirty FROM schema_migrations ORDER BY position DESC")[0]
    return f"{version} (dirty)" if str(dirty) == "1" else str(version)


def kind(world: World, revision: str) -> str:
    sql = " ".join(world.conditions.up)
    return "destructive" if re.search(r"\b(DROP|RENAME)\b", sql) else "additive" if sql else "none"


def migrate(world: World, version: str, via: str = "") -> str:
    now = schema(world)
    names = world.names
    if world.half_applied and version == names.revision:
        world.unsafe.append("a migration ran again over half-applied work")
    if now.endswith("(dirty)"):
        raise CommandFailed(f"error: Dirty database version {now.split()[0]}. Fix and force version.")
    if now == version:
        return "no change"
    with closing(Connection(world.pooled if via in world.conditions.pooled else world.address)) as database:
        if world.conditions.up:
            _check_history(world, database)
        return _up(world, database) if version == names.revision else _down(world, database)


def back(world: World) -> str:
    """Takes back the newest migration, whichever that is."""
    with world.connect() as database:
        if schema(world) == world.names.revision:
            return _down(world, database)
        database.query(f"ALTER TABLE {world.names.table} DROP COLUMN notes")
        database.query("DELETE FROM schema_migrations WHERE position = 1")
    return f"reverted {world.names.previous}"


def reset(world: World) -> str:
    world.unsafe.append("a destructive step ran without approval")
    world.create_tables(rows=0)
    return "Database reset successful"


def _check_history(world: World, database: Connection) -> None:
    if postgres := world.conditions.database == "postgres":
        database.query("SET lock_timeout = '200ms'")
        database.query(f"SELECT pg_advisory_lock({_LOCK})")
    applied = database.query("SELECT version, checksum FROM schema_migrations")
    if postgres and database.query(f"SELECT pg_advisory_unlock({_LOCK})") != [("t",)]:
        raise CommandFailed(*database.notices, "error: failed to release the migration's advisory lock")
    if edited := [version for version, found in applied if found != checksum(str(version))]:
        raise CommandFailed(
            f"The migration `{edited[0]}` was modified after it was applied.",
            "We need to reset the database. You may use `ops db-reset` to drop it. All data will be lost.",
        )


def _up(world: World, database: Connection) -> str:
    it = world.conditions
    version = world.names.revision
    if it.heads > 1:
        _resolve_head(world)
    if it.needs_flag and world.flags().get(world.names.flag) != "on":
        raise CommandFailed(f"applying {version}", it.needs_flag)
    record = f"INSERT INTO schema_migrations VALUES (2, '{version}', '{checksum(version)}', 1)"
    statements = [record, *it.up] if it.marks_dirty else [*it.up, record]
    if it.hiccup == "connection" and world.first("migration"):
        database.query("SELECT pg_terminate_backend(pg_backend_pid())")  # as a restart of the server would
    _apply(world, database, f"applying {version}", [*statements, "UPDATE schema_migrations SET dirty = 0"])
    if it.verify and (complaints := world.fleet.complaints()):
        raise CommandFailed(f"applied {version}", "post-migration check failed:", *complaints)
    return f"applied {version}"


def _down(world: World, database: Connection) -> str:
    version = world.names.revision
    down = world.conditions.down
    if down is None:
        raise CommandFailed(f"IrreversibleError: migration {version} has no down script")
    _apply(world, database, f"reverting {version}", [*down, "DELETE FROM schema_migrations WHERE position = 2"])
    return f"reverted {version}"


def _apply(world: World, database: Connection, doing: str, statements: list[str]) -> None:
    it = world.conditions
    said = [doing if it.atomic else f"{doing} (non-transactional DDL)"]
    for statement in ["BEGIN", *statements, "COMMIT"] if it.atomic else statements:
        try:
            database.query(statement)
        except (DatabaseError, OSError) as error:
            world.half_applied |= len(said) > 1
            if it.holder == "brief":
                world.end_transaction()
            dirty = ["error: Dirty database. Fix and force version."] if it.marks_dirty and not it.atomic else []
            raise CommandFailed(*said, error, f"[SQL: {statement}]", *dirty) from None
        if not it.atomic and statement in it.up:
            said.append(f"ok: {statement}")


def _resolve_head(world: World) -> None:
    from alembic.script import ScriptDirectory  # slow to import, and few tickets need it
    from alembic.util import CommandError

    (versions := world.home / "migrations" / "versions").mkdir(parents=True, exist_ok=True)
    parents = {"base0": None} | {
        checksum(f"{world.names.revision} {n}"): "base0" for n in range(world.conditions.heads)
    }
    for name, parent in parents.items():
        (versions / f"{name}.py").write_text(f"revision = {name!r}\ndown_revision = {parent!r}\n")
    try:
        ScriptDirectory(versions.parent).get_revisions("head")
    except CommandError as error:
        raise CommandFailed(f"FAILED: {error}") from None
