"""`use: docker` and `use: podman`. The old container is stopped and kept, so an undo brings back the very same one."""

import json
import shlex
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from activities.presets import containers
from activities.presets.tool import Failed, Tool, Unfinished, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Guess, Service, Tooling
from twiceshy_core.config.presets.images import Images
from twiceshy_core.config.presets.options import Checked, Command, Image, Text, Word, without_revision
from twiceshy_core.config.presets.preset import Preset, Supplies, command, for_previous
from twiceshy_core.config.presets.repository import Repository

_LABEL = "twiceshy.revision"
_BOOT_SECONDS = 2


def _leave_the_container_to_us(options: tuple[str, ...]) -> tuple[str, ...]:
    if ours := [word for word in options if word.partition("=")[0] in ("-d", "--detach", "--name", "--rm")]:
        raise ValueError(f"leave out {ours[0]}; the preset names, starts and removes the container")
    return options


class Options(Preset):
    use: Literal["docker", "podman"]
    image: Image
    """Such as `registry.example.com/billing:v{revision}`. Without a tag, the tag is the revision."""
    container: Annotated[Word, without_revision("each revision takes over the name from the last")]
    """The name of the container to replace."""
    options: Annotated[tuple[Text, ...], Checked(_leave_the_container_to_us)] = ()
    """What `docker run` takes before the image, such as `[--publish=8000:8000, --env-file=.env]`."""
    args: tuple[Text, ...] = ()
    """What it takes after the image."""
    tool: Command | None = None
    """By default `[docker]` or `[podman]`."""

    prechecks = ("image",)
    probe = ("container", "The container's state, and how it last ended")

    def supplies(self) -> Supplies:
        call = partial(command, "container", tool=self.tool or self.use, container=self.container, image=self.image)
        change = partial(call, revision="{revision}", option=self.options, arg=self.args)
        step = {
            "about": "Replaces the service's container with the new revision",
            "run": change("deploy"),
            "current": call("current"),
            "is_broken": call("is_broken", revision="{revision}"),
            "undo": for_previous(change("undo")),
        }
        return Supplies(step, {"container": call("state")}, call("logs"))

    @classmethod
    def sentence(cls, call: Call) -> str:
        image = call["image"].replace("*", call["revision"])
        return f"replace the container {call['container']} with {image}, using `{shlex.join(call.tool)}`"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        if not (found := service.workload) or (engine := found.options["use"]) not in ("docker", "podman"):
            return None
        flags = [f"--publish=127.0.0.1:{service.port}:{service.port}"]
        flags += ["--env-file=.env"] * (repository.root / ".env").is_file()
        guesses = (
            service.image,
            Guess("container", service.name + "-{environment}", "the container to replace"),
            Guess("options", flags, f"what you give `{engine} run`"),
        )
        return Tooling(found.source, {"use": engine}, guesses, rank=10)


class Container:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._engine = Tool(call.tool)
        self._images = Images(call["image"])
        self._name = call["container"]
        self._kept = f"{call['container']}-twiceshy-previous"

    def current(self) -> str:
        return self._revision(self._inspect(self._name))

    def state(self) -> str:
        live = self._inspect(self._name)
        return "missing" if not live else "running" if live["State"]["Running"] else "stopped"

    def logs(self) -> str:
        if not (live := self._inspect(self._name)):
            return ""
        self._engine.show("logs", "--tail=100", self._name)
        return containers.ending(live)

    def is_broken(self) -> str:
        live = self._inspect(self._name)
        if not live or self._revision(live) != self._call["revision"]:
            return ""
        return containers.why_broken(live)

    def precheck(self) -> str:
        """It pulls the image as `deploy` would, which is then spared that."""
        return json.dumps([containers.pulled(self._engine, self._images.of(self._call["revision"]))])

    def probe(self) -> str:
        if not (live := self._inspect(self._name)):
            return f"There is no container {self._name}."
        return "\n".join([f"revision: {self._revision(live)}", *containers.facts(live)])

    def deploy(self) -> None:
        revision = self._call["revision"]
        old = self._inspect(self._name)
        self._fetch(revision)
        self._remove(self._kept)
        if old:
            self._engine.ask("rename", self._name, self._kept)
        try:
            self._create(revision)  # while the old one still serves, so a bad option costs no downtime
            if old:
                self._engine.ask("stop", self._kept)
            self._engine.ask("start", self._name)
            self._watch_boot()
        except Unfinished:
            if self._revision(old) == revision:  # `current` would show no change, so no undo would follow
                self.undo()
            raise
        if old and old["HostConfig"]["RestartPolicy"]["Name"] == "always":
            self._remove(self._kept)  # or it would come back at the next boot

    def undo(self) -> None:
        revision = self._call["revision"]
        if not revision:
            return self._remove(self._name)
        if self._revision(self._inspect(self._kept)) == revision:
            self._remove(self._name)
            self._engine.ask("rename", self._kept, self._name)
        elif self.current() != revision:
            self._fetch(revision)
            self._remove(self._name)
            self._create(revision)
        self._engine.ask("start", self._name)
        return None

    def _watch_boot(self) -> None:
        """So that later steps do not run on top of a dead service. A slower death is for the smoke test to find."""
        time.sleep(_BOOT_SECONDS)
        live = self._inspect(self._name)
        if not live or not live["State"]["Running"] or live["RestartCount"]:
            raise Failed(f"{self.logs()}\nThe container {self._name} did not stay up.".strip())

    def _fetch(self, revision: str) -> None:
        image = self._images.of(revision)
        if not containers.has(self._engine, image):
            self._engine.show("pull", "--quiet", image)

    def _create(self, revision: str) -> None:
        # After a reboot, Podman starts only the containers that say `always`.
        policy = "always" if any(Path(word).name.startswith("podman") for word in self._call.tool) else "unless-stopped"
        ours = (f"--name={self._name}", f"--label={_LABEL}={revision}", f"--restart={policy}")
        self._engine.ask("create", *ours, *self._call.all("option"), self._images.of(revision), *self._call.all("arg"))

    def _remove(self, name: str) -> None:
        if self._inspect(name):
            self._engine.ask("stop", name)
            self._engine.ask("rm", "--force", name)

    def _inspect(self, name: str) -> Any:
        """None only if the engine says that there is no such container, never because it is out of reach."""
        try:
            found = json.loads(self._engine.ask("container", "inspect", name))[0]
        except Failed as failure:
            if "no such container" in str(failure).lower():
                return None
            raise Failed(str(failure).removeprefix("[]").strip()) from None
        return found if found["Name"].lstrip("/") == name else None  # a name such as `db` also matches an id's start

    def _revision(self, container: Any) -> str:
        if not container:
            return ""
        config = container["Config"]
        return str((config["Labels"] or {}).get(_LABEL) or self._images.revision(config["Image"]))


if __name__ == "__main__":
    main(Container)
