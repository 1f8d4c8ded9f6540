"""Turns `use:` into ordinary commands as a playbook is read, so nothing else needs to know of presets."""

from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any

from pydantic import GetJsonSchemaHandler, PlainValidator, TypeAdapter

from twiceshy_core.config.fields import Text
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.preset import Preset, Supplies
from twiceshy_core.config.steps import DEPLOY, MIGRATE, StepFields
from twiceshy_core.model import Model, named, unknown


class _PresetStep(StepFields, Preset):
    undo: tuple[Text, ...] | None = None
    """In place of the preset's. With `[]`, the step stays applied."""

    def supplied(self) -> Supplies:
        """With the ordinary step that this stands for. What the team set wins, but `stop_on` only adds."""
        given = self.model_dump(include=self.model_fields_set & set(StepFields.model_fields))
        supplies = self.supplies()
        step = supplies.step | given | {"stop_on": (*supplies.step.get("stop_on", ()), *self.stop_on)}
        return supplies._replace(step=step | {"undo": step.get("undo") or None})


@cache
def _model(program: str) -> type[_PresetStep]:
    return type(f"{program.title()}Preset", (catalog.preset(program), _PresetStep), {"__module__": __name__})


def _one_of(step: str) -> PlainValidator:
    def choose(section: object) -> Supplies | None:
        if not isinstance(section, dict):
            return None
        keys = _keys(section)
        if use := keys.get("use"):
            name = named("preset", str(section[use] or ""), catalog.names(step))
            return _model(catalog.names(step)[name]).model_validate(section | {use: name}).supplied()
        if stray := [key for name, key in keys.items() if name not in StepFields.model_fields]:
            raise ValueError(unknown("field", stray[0], [*StepFields.model_fields, "use"]))
        return None

    return PlainValidator(choose)


class _Chosen(Model):
    """A model, so that an error names its field."""

    migrate: Annotated[Any, _one_of(MIGRATE)] = None
    deploy: Annotated[Any, _one_of(DEPLOY)] = None


def expanded(playbook: dict[str, Any]) -> dict[str, Any]:
    """The playbook's own `facts` and `logs` win over a preset's, and `deploy`'s logs over `migrate`'s."""
    keys = _keys(playbook)
    playbook = dict(playbook)
    chosen = _Chosen.model_validate({name: playbook[key] for name, key in keys.items()})
    facts = keys.get("facts", "facts")
    logs = keys.get("logs", "logs")
    for name, supplies in ((DEPLOY, chosen.deploy), (MIGRATE, chosen.migrate)):
        if supplies:
            playbook[keys[name]] = supplies.step
            if playbook.get(logs) is None:
                playbook[logs] = supplies.logs
            if isinstance(own := playbook.get(facts) or {}, dict):
                playbook[facts] = supplies.facts | own
    return playbook


@dataclass(frozen=True)
class OrPreset:
    """Tells the JSON Schema what a step may look like before it is expanded. Only that imports every preset."""

    step: str
    plain: Any

    def __get_pydantic_json_schema__(self, _: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        models = map(_model, dict.fromkeys(catalog.names(self.step).values()))
        return handler(TypeAdapter(reduce(or_, models, self.plain)).core_schema)


def _keys(section: dict[str, Any]) -> dict[str, str]:
    return {key.strip().casefold(): key for key in section}
