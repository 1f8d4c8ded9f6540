"""What presets share: each is a step's fields, some options, and the commands that those stand for."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from twiceshy_core.config.fields import Command, Text
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import StepFields


class Supplies(NamedTuple):
    step: dict[str, Any]
    facts: dict[str, Command]
    logs: Command


class Preset(StepFields):
    undo: tuple[Text, ...] | None = None
    """In place of the preset's. With `[]`, the step stays applied."""

    @abstractmethod
    def supplies(self) -> Supplies: ...

    def step(self) -> dict[str, Any]:
        """The ordinary step that this stands for. What the team set wins, but `stop_on` only adds."""
        given = self.model_dump(include=self.model_fields_set & set(StepFields.model_fields))
        supplied = self.supplies().step
        step = supplied | given | {"stop_on": (*supplied.get("stop_on", ()), *self.stop_on)}
        return step | {"undo": step.get("undo") or None}


def command(program: str, verb: str, **options: str | Sequence[str] | None) -> Command:
    lists = {name: [value] if isinstance(value, str) else value or [] for name, value in options.items()}
    return Call(program, verb, tuple((name, word) for name, words in lists.items() for word in words)).argv
