"""What Docker or Podman says of a container and its image."""

import shlex
import time
from datetime import datetime
from typing import Any

from activities.presets import verdicts
from activities.presets.tool import Failed, Tool
from activities.presets.verdicts import Verdict

_CRASH_LOOP = 3  # restarts. With fewer, it may only have been waiting for its database
_STEADY_SECONDS = 10


def name(container: Any) -> str:
    return str(container["Name"]).lstrip("/")


def ending(container: Any) -> str:
    """Empty unless it has ended."""
    state = container["State"]
    if state["OOMKilled"]:
        return f"The container {name(container)} was OOMKilled."
    has_ended = state["Status"] in ("exited", "restarting", "stopped")
    return f"The container {name(container)} exited with code {state['ExitCode']}." if has_ended else ""


def why_broken(container: Any) -> str:
    """Empty while it may yet start."""
    state = container["State"]
    how = "was OOMKilled" if state["OOMKilled"] else f"exited with code {state['ExitCode']}"
    if container["RestartCount"] >= _CRASH_LOOP:
        is_up = state["Status"] == "running"
        if is_up and time.time() - datetime.fromisoformat(state["StartedAt"]).timestamp() > _STEADY_SECONDS:
            return ""
        last = "" if is_up else f", and last {how}"
        return f"The container {name(container)} is in a crash loop, with {container['RestartCount']} restarts{last}."
    will_restart = container["HostConfig"]["RestartPolicy"]["Name"] not in ("", "no")
    has_ended = state["Status"] in ("exited", "stopped", "dead")
    return f"The container {name(container)} {how}." if has_ended and not will_restart else ""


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
