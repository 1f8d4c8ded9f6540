"""Turns `use:` into ordinary commands as a playbook is read, so nothing else needs to know of presets."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from twiceshy_core.config.presets.deploys import ContainerPreset, KubernetesPreset
from twiceshy_core.config.presets.migrations import MigrationPreset
from twiceshy_core.config.presets.preset import Preset
from twiceshy_core.config.steps import DEPLOY, MIGRATE, StepFields
from twiceshy_core.model import Model, named, unknown

_PRESETS: dict[str, dict[str, type[Preset]]] = {
    MIGRATE: {"alembic": MigrationPreset, "django": MigrationPreset},
    DEPLOY: {"docker": ContainerPreset, "podman": ContainerPreset, "kubernetes": KubernetesPreset},
}


def _one_of(presets: dict[str, type[Preset]]) -> PlainValidator:
    def choose(section: object) -> Preset | None:
        if not isinstance(section, dict):
            return None
        keys = _keys(section)
        if use := keys.get("use"):
            name = named("preset", str(section[use] or ""), presets)
            return presets[name].model_validate(section | {use: name})
        if stray := [key for name, key in keys.items() if name not in StepFields.model_fields]:
            raise ValueError(unknown("field", stray[0], [*StepFields.model_fields, "use"]))
        return None

    return PlainValidator(choose)


class _Chosen(Model):
    """A model, so that an error names its field."""

    migrate: Annotated[Preset | None, _one_of(_PRESETS[MIGRATE])] = None
    deploy: Annotated[Preset | None, _one_of(_PRESETS[DEPLOY])] = None


def expanded(playbook: dict[str, Any]) -> dict[str, Any]:
    """The playbook's own `facts` and `logs` win over a preset's, and `deploy`'s logs over `migrate`'s."""
    keys = _keys(playbook)
    playbook = dict(playbook)
    chosen = _Chosen.model_validate({name: playbook[key] for name, key in keys.items()})
    facts = keys.get("facts", "facts")
    logs = keys.get("logs", "logs")
    for name, preset in ((DEPLOY, chosen.deploy), (MIGRATE, chosen.migrate)):
        if preset:
            supplies = preset.supplies()
            playbook[keys[name]] = preset.step()
            if playbook.get(logs) is None:
                playbook[logs] = supplies.logs
            if isinstance(own := playbook.get(facts) or {}, dict):
                playbook[facts] = supplies.facts | own
    return playbook


def or_preset(name: str, plain: Any) -> BeforeValidator:
    """Tells the JSON Schema what a step may look like before it is expanded."""
    return BeforeValidator(lambda step: step, json_schema_input_type=reduce(or_, _PRESETS[name].values(), plain))


def _keys(section: dict[str, Any]) -> dict[str, str]:
    return {key.strip().casefold(): key for key in section}
