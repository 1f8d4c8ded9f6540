"""Why a ReplicaSet's pods are not serving, in Kubernetes' words and their own."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from activities.presets.tool import Failed, Tool


def owned(kubectl: Tool, kind: str, owner: Any) -> list[Any]:
    labels = ",".join(map("=".join, owner["spec"]["selector"].get("matchLabels", {}).items()))
    found = json.loads(kubectl.ask("get", kind, f"--selector={labels}", "--output=json"))["items"]
    uid = owner["metadata"]["uid"]
    return [each for each in found if any(by["uid"] == uid for by in each["metadata"].get("ownerReferences", []))]


def replica_sets(kubectl: Tool, deployment: Any) -> list[Any]:
    """The newest first."""
    return sorted(owned(kubectl, "replicasets", deployment), key=number, reverse=True)


def number(replica_set: Any) -> int:
    return int(replica_set["metadata"].get("annotations", {}).get("deployment.kubernetes.io/revision", 0))


def report(kubectl: Tool, replica_set: Any) -> Iterator[str]:
    """One pod speaks for all: one that is not ready, if there is any."""
    if not (pod := min(owned(kubectl, "pods", replica_set), key=_is_ready, default=None)):
        return
    name = pod["metadata"]["name"]
    for container in _containers(pod):
        crashed = "terminated" in container.get("lastState", {}) and not container["ready"]
        with suppress(Failed):  # one that never started has no log
            yield kubectl.ask("logs", name, f"--container={container['name']}", "--tail=60", f"--previous={crashed}")
    with suppress(Failed):  # a deployer's role often cannot read events
        chosen = f"--field-selector=involvedObject.name={name},type=Warning"
        events = json.loads(kubectl.ask("get", "events", chosen, "--output=json"))["items"]
        yield from (f"Warning {event.get('reason')}: {event.get('message')}" for event in events[-10:])
    yield from _troubles(pod)


def described(pod: Any) -> str:
    """One line, with the scheduler's reason if the pod has no node."""
    status = pod["status"]
    conditions = [each for each in status.get("conditions", []) if each["status"] == "False"]
    unplaced = [f"{each.get('reason')}: {each.get('message')}" for each in conditions if each["type"] == "PodScheduled"]
    summary = f"Pod {pod['metadata']['name']} is {status.get('phase')}{', and ready' * _is_ready(pod)}"
    return ". ".join(filter(None, [summary, status.get("message"), *unplaced, *_troubles(pod)]))


def crash_loop(pods: list[Any]) -> str:
    """The evidence, if every one of them is in one. One crash, or one pod, may be a passing trouble."""

    def is_looping(container: Any) -> bool:
        is_waiting = container.get("state", {}).get("waiting", {}).get("reason") == "CrashLoopBackOff"
        return bool(is_waiting and container.get("restartCount", 0) > 1)

    staying = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    return described(staying[0]) if staying and all(any(map(is_looping, _containers(pod))) for pod in staying) else ""


def _containers(pod: Any) -> list[Any]:
    return [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]


def _troubles(pod: Any) -> Iterator[str]:
    for container in _containers(pod):
        for state in (*container.get("lastState", {}).values(), *container.get("state", {}).values()):
            if state.get("reason", "Completed") != "Completed":
                detail = state.get("message") or (f"exit code {state['exitCode']}" if "exitCode" in state else "")
                yield f"Container {container['name']}: {state['reason']} {detail}".strip()


def _is_ready(pod: Any) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", []))
