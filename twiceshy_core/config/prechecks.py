"""A playbook's `prechecks` and `probes`: read-only commands that run before a trial, and after its failure."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from twiceshy_core.config.fields import Command, Duration, Name, Section
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.model import unknown

IMAGE = "image"
REVISION = "revision"
MIGRATIONS = "migrations"
INDEXES = "indexes"
LOCKS = "locks"
SQUAWK = "squawk"
OF_PRESETS: tuple[str, ...] = (IMAGE, REVISION, MIGRATIONS, INDEXES, LOCKS, SQUAWK)
"""Those that several presets share. A preset may name more."""


class Precheck(Section):
    about: str = ""
    """What it makes sure of."""
    run: Command | None = None
    """A read-only command that exits 0 if the deployment may go on. A preset's precheck needs none."""
    before: str | None = None
    """The step that needs it. The check then waits for any earlier step of the plan that could make it pass."""
    wait: Duration | None = None
    """How long it is tried again before it fails. By default 10s for `locks`, and not at all for your own."""
    enabled: bool = True
    """`NAME: off` is short for `NAME: {enabled: false}`."""


class Probe(Section):
    about: str = ""
    """What it shows. People and Claude read this."""
    run: Command
    """A read-only command. It has 5 seconds."""


def _switch(given: object) -> object:
    if isinstance(given, list):
        raise ValueError("write the command as {run: [...]}")
    return {"enabled": str(given).strip()} if isinstance(given, str | bool) else given


def _each_is_known(prechecks: dict[str, Precheck]) -> dict[str, Precheck]:
    known = OF_PRESETS
    if any(not each.run and name.lower() not in known for name, each in prechecks.items()):
        presets = [*catalog.presets(MIGRATE), *catalog.presets(DEPLOY)]
        known += tuple(name for preset in presets for name in preset.prechecks)
    folded = {(name.lower() if name.lower() in known else name): each for name, each in prechecks.items()}
    for name, each in folded.items():
        if each.run and name in OF_PRESETS:
            raise ValueError(f"{name!r} is a preset's precheck; choose another name")
        if not each.run and name not in known:
            raise ValueError(f"one of your own needs `run`; otherwise, {unknown('precheck', name, known)}")
        if not each.run and (each.before or (each.wait is not None and name != LOCKS)):
            raise ValueError(f"{name} takes only {'`wait` and ' * (name == LOCKS)}`enabled`")
    return folded


Prechecks = Annotated[
    dict[Name, Annotated[Precheck, BeforeValidator(_switch, json_schema_input_type=Precheck | bool | str)]],
    AfterValidator(_each_is_known),
]
Probes = Annotated[dict[Name, Probe], Field(max_length=20)]
