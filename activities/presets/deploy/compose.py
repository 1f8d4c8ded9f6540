"""`use: compose`. It replaces only the services whose image has the revision, and never removes a volume."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, Literal

from activities.presets import containers, verdicts
from activities.presets.tool import Failed, Tool, environment, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Guess, Service, Tooling, is_store
from twiceshy_core.config.presets.clues import Options as Drafted
from twiceshy_core.config.presets.images import Images
from twiceshy_core.config.presets.options import Command, Identifier, Text, Word, without_revision
from twiceshy_core.config.presets.preset import Preset, Supplies, command
from twiceshy_core.config.presets.repository import Repository, dig, items

_ANY = "twiceshy-any-revision"
_LABEL = "com.docker.compose."
_LASTING = without_revision("Compose is given it in the variable that `variable` names")


class Options(Preset):
    use: Literal["compose"]
    project: Annotated[Word, _LASTING]
    """The project's name, as `docker compose ls` shows it."""
    files: tuple[Annotated[Text, _LASTING], ...] = ("compose.yaml",)
    variable: Identifier = "REVISION"
    """The variable that takes the revision, as in `image: billing:${REVISION}`."""
    env: Mapping[Identifier, Annotated[Text, _LASTING]] = {}
    """Other variables for the files. A value of `$NAME` is taken from the worker's variable NAME."""
    tool: Command = ("docker",)
    """The program that has the subcommand `compose`, such as `[docker, --context, staging]`."""

    prechecks = ("image",)
    probe = ("containers", "The state of each of the project's containers, and how it last ended")

    def supplies(self) -> Supplies:
        if not self.files:
            raise ValueError("files: name at least one, such as compose.yaml")
        if self.tool[-1].endswith("compose"):
            raise ValueError("tool: name the program that has the subcommand `compose`, such as [docker]")
        env = [f"{name}={value}" for name, value in self.env.items()]
        given = {"project": self.project, "file": self.files, "variable": self.variable, "env": env}
        call = partial(command, "compose", tool=self.tool, **given)
        step = {
            "about": "Replaces the Compose services that run the revision",
            "run": call("deploy", revision="{revision}"),
            "current": call("current"),
            "undo": call("undo", revision="{previous}"),
            "is_broken": call("is_broken", revision="{revision}"),
        }
        return Supplies(step, {"containers": call("state")}, call("logs"))

    @classmethod
    def sentence(cls, call: Call) -> str:
        change = f"the services of {call['project']} whose image takes {call['variable']}={call['revision']}"
        return f"replace {change}, using `{shlex.join(call.tool)} compose`"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        """Only where a variable is the tag of an image that is the team's own."""
        found = []
        for path, document in repository.documents("$", "compose*.y*ml", "docker-compose*.y*ml"):
            for name, each in items(document, "services"):
                tagged = re.fullmatch(r"(?:.*/)?([^/:]+):[\w.-]*\$\{?([A-Za-z_]\w*)[^/]*", dig(each, "image"))
                if not tagged or is_store(f"{name} {tagged[1]}", service.name):
                    continue
                if "build" in each or service.name in tagged[1]:
                    options: Drafted = {"use": "compose", "files": [str(path)], "variable": tagged[2]}
                    project = Guess("project", service.name + "-{environment}", "as `docker compose ls` shows it")
                    found.append(Tooling(path, options, (project,), rank=20))
        return min(found, key=lambda each: "prod" not in str(each.source), default=None)


class Compose:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._engine = Tool(call.tool)

    def current(self) -> str:
        """The revision, or else each service's, as in `web=1.1, worker=1.0`."""
        live = sorted({(_service(each), self._revision(each)) for each in self._live()})
        revisions = {revision for _, revision in live}
        return revisions.pop() if len(revisions) == 1 else ", ".join(map("=".join, live))

    def state(self) -> str:
        live = self._live()
        return "missing" if not live else "running" if all(each["State"]["Running"] for each in live) else "stopped"

    def logs(self) -> str:
        self._compose().show("logs", "--no-color", "--tail=100", *self._images)
        return "\n".join(filter(None, map(containers.ending, self._live())))

    def precheck(self) -> str:
        """It pulls the images as `deploy` would, which is then spared that."""
        revision = self._call["revision"]
        for image in sorted({images.of(revision) for images in self._images.values()}):
            if (verdict := containers.pulled(self._engine, image))["result"] != "passed":
                return json.dumps([verdict])
        return json.dumps([verdicts.passed("image")])

    def probe(self) -> str:
        lines = (
            f"{containers.name(each)} runs {each['Config']['Image']}. {', '.join(containers.facts(each))}"
            for each in self._containers()
        )
        return "\n".join(lines) or f"The project {self._call['project']} has no container."

    def is_broken(self) -> str:
        """A service with neither ports nor a restart policy may be meant to exit, so there only an error counts."""
        for each in self._live():
            declared = self._services[_service(each)]
            may_end = not declared.get("ports") and declared.get("restart") not in ("always", "unless-stopped")
            is_done = may_end and not each["State"]["ExitCode"]
            if self._revision(each) == self._call["revision"] and not is_done and (why := containers.why_broken(each)):
                return why
        return ""

    def deploy(self) -> None:
        """A plain `up` would also recreate a database whose settings or image had changed in the meantime."""
        compose = self._compose(self._call["revision"])
        present = set(map(_service, self._containers()))
        wanted = [name for name in self._services if name in self._images or name not in present]
        compose.show("up", "--no-start", "--no-build", "--no-deps", "--quiet-pull", *self._images)
        compose.show("up", "--detach", "--no-build", "--no-recreate", "--quiet-pull", *wanted)

    def undo(self) -> None:
        """A job is not run again: the old revision's migrations may well refuse the new schema."""
        previous = self._call["revision"]
        if not previous:
            return self._compose().show("rm", "--stop", "--force", *self._lasting)
        mixed = dict(pair.split("=", 1) for pair in previous.split(", ")) if ", " in previous else None
        wanted = mixed or dict.fromkeys(self._lasting, previous)
        for revision in dict.fromkeys(wanted.values()):
            self._restore(revision, [name for name in wanted if wanted[name] == revision])
        if added := self._lasting - wanted.keys():
            self._compose().show("rm", "--stop", "--force", *added)
        return None

    def _restore(self, revision: str, services: list[str]) -> None:
        """The images are named outright, for one that was live before the files took a revision."""
        with NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({"services": {name: {"image": self._images[name].of(revision)} for name in services}}, file)
            file.flush()
            is_foreign = " " in revision
            compose = self._compose(_ANY, [file.name]) if is_foreign else self._compose(revision)
            compose.show("up", "--detach", "--no-build", "--no-deps", "--pull=missing", "--quiet-pull", *services)

    def _compose(self, revision: str = _ANY, more_files: Iterable[str] = ()) -> Tool:
        call = self._call
        files = (f"--file={file}" for file in (*call.all("file"), *more_files))
        # With the last, the team's own setting could remove a service that these files do not have.
        variables = environment(call) | {call["variable"]: revision, "COMPOSE_REMOVE_ORPHANS": "false"}
        return Tool([*call.tool, "compose", f"--project-name={call['project']}", *files], environment=variables)

    @cached_property
    def _services(self) -> dict[str, Any]:
        return dict(json.loads(self._compose().ask("config", "--format=json"))["services"])

    @cached_property
    def _images(self) -> dict[str, Images]:
        """The services that a release changes."""
        images = {name: each.get("image", "") for name, each in self._services.items()}
        found = {name: Images(image.replace(_ANY, "*")) for name, image in images.items() if image.count(_ANY) == 1}
        if not found:
            variable = self._call["variable"]
            advice = f"write `image: NAME:${{{variable}}}`, or set `variable` to the one that you use"
            raise Failed(f"no image in {', '.join(self._call.all('file'))} takes {variable}; {advice}")
        return found

    @cached_property
    def _lasting(self) -> set[str]:
        """Those of them that are not jobs, which other services wait for."""
        needs = (need for each in self._services.values() for need in each.get("depends_on", {}).items())
        jobs = {name for name, how in needs if how["condition"] == "service_completed_successfully"}
        return self._images.keys() - jobs or set(self._images)

    def _containers(self) -> list[Any]:
        """Without those of `docker compose run`."""
        labels = (f"project={self._call['project']}", "oneoff=False")
        ids = self._engine.ask("ps", "--all", "--quiet", *(f"--filter=label={_LABEL}{each}" for each in labels)).split()
        return json.loads(self._engine.ask("container", "inspect", *ids)) if ids else []

    def _live(self) -> list[Any]:
        lasting = self._lasting  # first, so that files which do not load are found even with no container
        return [each for each in self._containers() if _service(each) in lasting]

    def _revision(self, container: Any) -> str:
        return self._images[_service(container)].revision(container["Config"]["Image"])


def _service(container: Any) -> str:
    return str(container["Config"]["Labels"][f"{_LABEL}service"])


if __name__ == "__main__":
    main(Compose)
