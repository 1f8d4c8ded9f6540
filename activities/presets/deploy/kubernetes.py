"""`use: kubernetes`. It changes only a Deployment's images, and leaves it to kubectl to say when that is finished."""

import json
import shlex
import time
from functools import partial
from typing import Any, Literal

from activities.presets import pods, registry
from activities.presets.tool import Failed, Tool, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Guess, Service, Tooling
from twiceshy_core.config.presets.images import Images
from twiceshy_core.config.presets.options import Command, Image, Wait, Word
from twiceshy_core.config.presets.preset import Preset, Supplies, command
from twiceshy_core.config.presets.repository import Repository


class Options(Preset):
    use: Literal["kubernetes"]
    image: Image
    """Such as `registry.example.com/billing:v{revision}`. Without a tag, the tag is the revision."""
    deployment: Word
    """The name of the Deployment, which must exist."""
    namespace: Word | None = None
    context: Word | None = None
    """The kubeconfig's context. By default, its current one."""
    container: Word | None = None
    """By default, every container that runs this image's repository, or else the only one."""
    wait: Wait | None = None
    """How long the rollout may take, if less than the Deployment's progress deadline."""
    tool: Command = ("kubectl",)

    prechecks = ("image",)
    probe = ("pods", "The newest pods' states, and why any is pending")

    def supplies(self) -> Supplies:
        where = {"context": self.context, "namespace": self.namespace}
        tool = (*self.tool, *(f"--{name}={value}" for name, value in where.items() if value))
        call = partial(
            command, "kubernetes", tool=tool, deployment=self.deployment, container=self.container, image=self.image
        )
        step = {
            "about": "Rolls the Kubernetes Deployment out to the new revision",
            "run": call("deploy", revision="{revision}", wait=self.wait),
            "current": call("current"),
            "is_broken": call("is_broken", revision="{revision}"),
            "undo": call("undo", revision="{previous}"),
        }
        return Supplies(step, {"strategy": call("strategy")}, call("logs"))

    @classmethod
    def sentence(cls, call: Call) -> str:
        image = call["image"].replace("*", call["revision"])
        return f"roll the Deployment {call['deployment']} out to {image}, using `{shlex.join(call.tool)}`"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        if not (found := service.workload) or found.options["use"] != "kubernetes":
            return None
        options = {name: value for name, value in found.options.items() if name != "image"}
        why = "left out, so it is whichever kubectl is set to"
        unset = (
            Guess(name, "staging", why, is_left_out=True) for name in ("context", "namespace") if name not in options
        )
        return Tooling(found.source, options, (service.image, *unset), rank=30)


class Kubernetes:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._kubectl = Tool(call.tool)
        self._images = Images(call["image"])
        self._name = f"deployment/{call['deployment']}"

    def current(self) -> str:
        return self._revision(self._deployment())

    def strategy(self) -> str:
        return "recreate" if self._changeable()["spec"]["strategy"]["type"] == "Recreate" else "rolling"

    def logs(self) -> str:
        deployment = self._deployment()
        newest = pods.replica_sets(self._kubectl, deployment)[:1]
        troubles = [each["message"] for each in _conditions(deployment) if each["type"] == "ReplicaFailure"]
        return "\n".join([*(line for each in newest for line in pods.report(self._kubectl, each)), *troubles])

    def is_broken(self) -> str:
        deployment = self._deployment()
        is_seen = deployment.get("status", {}).get("observedGeneration") == deployment["metadata"]["generation"]
        newest = next(iter(pods.replica_sets(self._kubectl, deployment)), None)
        if not (is_seen and newest and self._revision(newest) == self._call["revision"]):
            return ""
        if (missed := _missed_deadline(deployment)) and newest["metadata"]["name"] in missed["message"]:
            return f"The rollout has failed: {missed['message']}"
        return pods.crash_loop(pods.owned(self._kubectl, "pods", newest))

    def precheck(self) -> str:
        return json.dumps([registry.verdict(self._images.of(self._call["revision"]), self._kubectl)])

    def probe(self) -> str:
        newest = pods.replica_sets(self._kubectl, self._deployment())[:1]
        return "\n".join(pods.described(pod) for each in newest for pod in pods.owned(self._kubectl, "pods", each))

    def deploy(self) -> None:
        before = self._changeable()
        self._set_images(before)
        self._wait(before, self._call["wait"])

    def undo(self) -> None:
        """A bare `rollout undo` means "the one before", so a second one would bring the bad revision back."""
        before = self._changeable()
        wanted = self._call["revision"]
        if self._revision(before) != wanted:
            history = pods.replica_sets(self._kubectl, before)
            if earlier := next((each for each in history if self._revision(each) == wanted), None):
                self._kubectl.show("rollout", "undo", self._name, f"--to-revision={pods.number(earlier)}")
            else:
                self._set_images(before)
        self._wait(before)

    def _set_images(self, deployment: Any) -> None:
        image = self._images.of(self._call["revision"])
        self._kubectl.show("set", "image", self._name, *(f"{each['name']}={image}" for each in self._ours(deployment)))

    def _wait(self, before: Any, limit: str = "") -> None:
        # An earlier rollout's missed deadline stays on show until this one makes progress, and kubectl would report it.
        stale = _missed_deadline(before)
        patience = time.monotonic() + before["spec"]["progressDeadlineSeconds"]
        while stale and _missed_deadline(self._deployment()) == stale and time.monotonic() < patience:
            time.sleep(0.5)
        self._kubectl.show("rollout", "status", self._name, f"--timeout={limit or '0s'}")
        if (live := self.current()) != self._call["revision"]:
            raise Failed(f"error: another rollout took {self._name} to {live} meanwhile")

    def _deployment(self) -> Any:
        if not (found := self._kubectl.ask("get", self._name, "--ignore-not-found", "--output=json").strip()):
            raise Failed(f"{self._name} does not exist; check `namespace` and `context`, or `kubectl apply` it once")
        deployment = json.loads(found)
        if not self._ours(deployment):
            names = ", ".join(each["name"] for each in deployment["spec"]["template"]["spec"]["containers"])
            raise Failed(f"cannot tell which container of {self._name} to change; set `container` to one of {names}")
        return deployment

    def _changeable(self) -> Any:
        if (deployment := self._deployment())["spec"].get("paused"):
            raise Failed(f"{self._name} is paused, and cannot roll out until `kubectl rollout resume {self._name}`")
        return deployment

    def _ours(self, workload: Any) -> list[Any]:
        pod = workload["spec"]["template"]["spec"]
        containers = [*pod["containers"], *pod.get("initContainers", [])]
        if name := self._call["container"]:
            return [each for each in containers if each["name"] == name]
        only = pod["containers"] if len(pod["containers"]) == 1 else []
        return [each for each in containers if self._images.include(each["image"])] or only

    def _revision(self, workload: Any) -> str:
        return next((self._images.revision(each["image"]) for each in self._ours(workload)), "")


def _conditions(deployment: Any) -> list[Any]:
    return list(deployment.get("status", {}).get("conditions", []))


def _missed_deadline(deployment: Any) -> Any:
    return next((each for each in _conditions(deployment) if each.get("reason") == "ProgressDeadlineExceeded"), None)


if __name__ == "__main__":
    main(Kubernetes)
