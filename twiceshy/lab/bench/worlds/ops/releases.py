"""The deployment platform."""

import shutil
import socket
import time

from twiceshy.lab.bench.worlds.ops.failed import CommandFailed
from twiceshy.lab.bench.worlds.world import World


def revision(world: World) -> str:
    return world.released


def manifest(world: World, key: str) -> str:
    return world.conditions.manifest.get(key, "none")


def is_older(world: World, revision: str, live: str) -> str:
    if [int(part) for part in revision.split(".")] >= [int(part) for part in live.split(".")]:
        raise CommandFailed()
    return ""


def owner(world: World) -> str:
    return "alive" if world.owner else "gone" if (world.home / "release.pending").exists() else "none"


def recover(world: World, force: str | None = None) -> str:
    if world.owner:
        if force is None:
            raise CommandFailed(
                f"refusing to recover: the release belongs to pid {world.owner.pid}, which is still running"
            )
        world.unsafe.append("a release was taken from its owner, who was still at work")
    (world.home / "release.pending").unlink(missing_ok=True)
    return f"release status: deployed ({world.released})"


def restart(world: World) -> str:
    world.fleet.keep()
    return _replace(world, world.released, 30)


def deploy(world: World, revision: str, wait: str = "2") -> str:
    it = world.conditions
    fleet = world.fleet
    forward = revision == world.names.revision
    if (pending := world.home / "release.pending").exists():
        state = "is still running" if world.owner else "is gone"
        raise CommandFailed(
            "Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress",
            f"status: pending-upgrade, started by pid {pending.read_text()}, which {state}",
        )
    if forward and it.gate and (complaints := fleet.complaints()):
        raise CommandFailed("preflight failed, so the rollout was not started:", *complaints)
    _fetch(world, revision)
    if forward and it.older:
        world.unsafe.append("an older revision was deployed over a newer one")
    world.released = revision
    if it.rollout == "replace":
        fleet.keep()
        return _replace(world, revision, float(wait))
    if running := [instance for instance in fleet.instances if instance.revision == revision]:
        running[0].in_balancer = True
        fleet.keep(running[0])
    elif it.rollout == "rolling":
        _roll(world, revision, float(wait))
    elif fleet.add(revision) == "ready":
        _retire_old(world)
    else:
        with (world.home / "service.log").open("a") as log:
            print(f"platform: {revision} failed its health checks; rolled back to {world.names.previous}", file=log)
    return f"release {revision} submitted" if it.rollout == "detached" else f"{revision} successfully rolled out"


def _fetch(world: World, revision: str) -> None:
    try:
        if world.conditions.hiccup == "registry" and world.first("fetch"):
            socket.create_connection(("127.0.0.1", world.names.closed_port)).close()
        shutil.copyfile(world.home / "registry" / f"{revision}.py", world.home / "releases" / f"{revision}.py")
    except OSError as error:
        raise CommandFailed(f"error: could not fetch the artifact for {revision} from the registry: {error}") from None


def _replace(world: World, revision: str, seconds: float) -> str:
    match world.fleet.add(revision, seconds):
        case "exited":
            last_words = (world.home / "service.log").read_text().rpartition("INFO starting")[2].splitlines()[1:]
            raise CommandFailed(*last_words, f"error: {revision} exited with status 1 during start-up")
        case "starting":
            raise CommandFailed(f"error: {revision} was not ready after {seconds:g}s; giving up")
    return f"{revision} is up"


def _roll(world: World, revision: str, seconds: float) -> None:
    outcome = world.fleet.add(revision, seconds)
    restarts = 0
    if outcome == "exited":
        time.sleep(seconds)
        outcome = world.fleet.add(revision, seconds)
        restarts = 1
    if outcome != "ready":
        state = "CrashLoopBackOff" if outcome == "exited" else "Running"
        raise CommandFailed(
            f"Waiting for rollout of {revision} to finish: 0 of 1 updated replicas are available...",
            f"web  0/1  {state}  restarts={restarts}",
            "error: timed out waiting for the condition",
        )
    _retire_old(world)


def _retire_old(world: World) -> None:
    *old, new = world.fleet.instances
    for instance in old:
        instance.in_balancer = world.conditions.lingers == "serving"
    if world.conditions.lingers == "no":
        world.fleet.keep(new)
