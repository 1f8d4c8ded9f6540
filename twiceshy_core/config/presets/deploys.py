"""`deploy: {use: docker}`, `{use: podman}` and `{use: kubernetes}`."""

import re
from functools import partial
from typing import Annotated, Literal

from pydantic import AfterValidator, field_validator

from twiceshy_core.config.fields import Command, Text, shaped
from twiceshy_core.config.presets.preset import Preset, Supplies, command
from twiceshy_core.text.quoting import quoted

_REVISION = re.compile(r"(?<!\{)\{revision\}")


def _pattern(image: str) -> str:
    """`*` stands for the revision, so that a command can also read one from an image's name."""
    pattern = _REVISION.sub("*", image if re.search(r"[:@][^/]*$", image) else image + ":{revision}")
    if "*" in image or not re.fullmatch(r"[^*]+[:@][^*/]*\*[^*/]*", pattern):
        raise ValueError(f"{quoted(image)} needs {{revision}} once, in its tag, as in registry/billing:{{revision}}")
    return pattern


_Word = Annotated[Text, shaped(r"[^\s-]\S*", "write one word")]
_Image = Annotated[_Word, AfterValidator(_pattern)]


class ContainerPreset(Preset):
    use: Literal["docker", "podman"]
    image: _Image
    """Such as `registry.example.com/billing:v{revision}`. Without a tag, the tag is the revision."""
    container: _Word
    """The name of the container to replace."""
    options: tuple[Text, ...] = ()
    """What `docker run` takes before the image, such as `[--publish=8000:8000, --env-file=.env]`."""
    args: tuple[Text, ...] = ()
    """What it takes after the image."""
    tool: Command | None = None
    """By default `[docker]` or `[podman]`."""

    @field_validator("container")
    @classmethod
    def _outlives_a_revision(cls, name: str) -> str:
        if _REVISION.search(name):
            raise ValueError("leave out {revision}; each revision takes over the name from the last")
        return name

    @field_validator("options")
    @classmethod
    def _leave_the_container_to_us(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        if ours := [word for word in options if word.partition("=")[0] in ("-d", "--detach", "--name", "--rm")]:
            raise ValueError(f"leave out {ours[0]}; the preset names, starts and removes the container")
        return options

    def supplies(self) -> Supplies:
        call = partial(command, "container", tool=self.tool or self.use, container=self.container, image=self.image)
        change = partial(call, revision="{revision}", option=self.options, arg=self.args)
        step = {
            "about": "Replaces the service's container with the new revision",
            "run": change("deploy"),
            "current": call("current"),
            "undo": tuple(_REVISION.sub("{previous}", word) for word in change("undo")),
        }
        return Supplies(step, {"container": call("state")}, call("logs"))


class KubernetesPreset(Preset):
    use: Literal["kubernetes"]
    image: _Image
    """Such as `registry.example.com/billing:v{revision}`. Without a tag, the tag is the revision."""
    deployment: _Word
    """The name of the Deployment, which must exist."""
    namespace: _Word | None = None
    context: _Word | None = None
    """The kubeconfig's context. By default, its current one."""
    container: _Word | None = None
    """By default, every container that runs this image's repository, or else the only one."""
    wait: Annotated[Text, shaped(r"(\d+|\{\w+\})[smh]", "write a number and s, m or h, such as 90s")] | None = None
    """How long the rollout may take, if less than the Deployment's progress deadline."""
    tool: Command = ("kubectl",)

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
            "undo": call("undo", revision="{previous}"),
        }
        return Supplies(step, {"strategy": call("strategy")}, call("logs"))
