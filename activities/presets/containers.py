"""What Docker or Podman says of a container and its image."""

import shlex
from typing import Any

from activities.presets import verdicts
from activities.presets.tool import Failed, Tool
from activities.presets.verdicts import Verdict

_RESTARTS_OF_A_LOOP = 3


def name(container: Any) -> str:
    return str(container["Name"]).lstrip("/")


def ending(container: Any) -> str:
    """Empty unless it has ended."""
    state = container["State"]
    if state["OOMKilled"]:
        return f"The container {name(container)} was OOMKilled."
    return f"The container {name(container)} exited with code {state['ExitCode']}." if _has_ended(container) else ""


def why_broken(container: Any) -> str:
    """One that is restarted may only be waiting for its database, so it gets a few tries."""
    if not _has_ended(container):
        return ""
    policy = container["HostConfig"]["RestartPolicy"]
    tries = 0 if policy["Name"] in ("", "no") else policy.get("MaximumRetryCount") or _RESTARTS_OF_A_LOOP
    if container["RestartCount"] < min(tries, _RESTARTS_OF_A_LOOP):
        return ""
    return ending(container) + " It is in a crash loop." * bool(tries)


def facts(container: Any) -> list[str]:
    state = container["State"]
    health = state.get("Health") or state.get("Healthcheck") or {}
    found = {
        "status": state["Status"],
        "restarts": container["RestartCount"],
        "exit code": state["ExitCode"],
        "ended by": "OOMKilled" if state["OOMKilled"] else state.get("Error"),
        "health": health.get("Status"),
        "last health check": (health.get("Log") or [{}])[-1].get("Output", "").strip(),
    }
    return [f"{fact}: {value}" for fact, value in found.items() if value]


def has(engine: Tool, image: str) -> bool:
    try:
        engine.ask("image", "inspect", image)
    except Failed:
        return False
    return True


def pulled(engine: Tool, image: str) -> Verdict:
    """The precheck `image`, which pulls it if it is missing."""
    try:
        if not has(engine, image):
            engine.ask("pull", "--quiet", image)
    except Failed as failure:
        advice = f"Build and push the image, until `{shlex.join([*engine.words, 'pull', image])}` works."
        cause = f"the image {image} was not found here, and could not be pulled"
        return verdicts.failed("image", cause, str(failure), advice)
    return verdicts.passed("image")


def _has_ended(container: Any) -> bool:
    return container["State"]["Status"] in ("exited", "restarting", "stopped")
