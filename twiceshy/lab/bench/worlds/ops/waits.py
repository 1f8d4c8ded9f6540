"""Commands that exit 0 once something slow has ended."""

from twiceshy.lab.bench.worlds.app.database import DatabaseError
from twiceshy.lab.bench.worlds.ops.failed import CommandFailed
from twiceshy.lab.bench.worlds.world import ROWS, World


def old_instances(world: World) -> str:
    fleet = world.fleet
    old = [instance for instance in fleet.instances if instance.revision != world.released]
    if old and (old == fleet.instances or not world.due("drain")):
        raise CommandFailed(*(f"{instance.name} still runs {instance.revision}" for instance in old))
    fleet.keep(*(instance for instance in fleet.instances if instance not in old))
    return f"every instance runs {world.released}"


def long_transactions(world: World) -> str:
    if world.holder and (world.conditions.holder == "workers" or not world.due("transaction")):
        raise CommandFailed(f"1 transaction is open on {world.names.table}")
    world.end_transaction()
    return "no open transactions"


def backfill(world: World) -> str:
    table = world.names.table
    column = world.names.column
    value = world.conditions.backfill
    if not value:
        return "no background migration is queued"
    unfilled = f"{table} WHERE {column} IS NULL"
    with world.connect() as database:
        try:
            if not world.conditions.stuck:
                batch = f"SELECT id FROM {unfilled} ORDER BY id LIMIT {ROWS // 2}"
                database.query(f"UPDATE {table} SET {column} = {value} WHERE id IN ({batch})")
        except DatabaseError as error:
            raise CommandFailed(f"backfill of {table}.{column}: failed", error) from None
        if left := database.count(unfilled):
            raise CommandFailed(f"backfill of {table}.{column}: active, {left} rows to go")
    return f"backfill of {table}.{column}: finished"


def build(world: World, revision: str) -> str:
    if not (world.home / "registry" / f"{revision}.py").exists():
        if not world.due("build"):
            raise CommandFailed(f"{revision}: no artifact yet")
        world.publish()
    return f"{revision}: published"


def flags(world: World) -> str:
    wanted = " ".join(f"{key}={state}" for key, state in world.flags().items())
    stale = [(instance, seen) for instance in world.fleet.instances if (seen := instance.ask("flags")[1]) != wanted]
    if stale and not world.due("flag cache"):
        raise CommandFailed(*(f"{instance.name} still has {seen}" for instance, seen in stale))
    for instance, _ in stale:
        instance.ask("refresh")
    return "every instance has the current flags"
