"""The data files: kinds of failure, their remedies, and the words in which teams describe those."""

import re
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, ConfigDict

from twiceshy_core.model import Model

_DATA = files("twiceshy_core.brains.diagnosis") / "data"
_GAP = ".{0,120}"  # what `.*` stands for, so that no pattern backtracks over a whole line


def _read(file: Traversable) -> Any:
    return yaml.load(file.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def _vocabulary() -> dict[str, dict[str, str]]:
    return dict(_read(_DATA / "vocabulary.yaml"))


def _phrases(text: str) -> tuple[str, ...]:
    """Split at commas, and put each concept's phrases in place of its `$name`."""
    items = (" ".join(item.split()) for item in text.split(","))
    return tuple(phrase for item in items if item for phrase in (concept(item[1:]) if item[0] == "$" else (item,)))


def _patterns(text: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(line.replace(".*", _GAP)) for line in text.splitlines() if line)


@cache
def concept(name: str) -> tuple[str, ...]:
    vocabulary = _vocabulary()
    return _phrases((vocabulary["concepts"] | vocabulary["systems"])[name])


def systems() -> list[tuple[str, ...]]:
    """For each kind of system, the words that name it."""
    return [concept(name) for name in _vocabulary()["systems"]]


Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]


class _Entry(Model):
    model_config = ConfigDict(extra="forbid")


class Wording(_Entry):
    """How a step or parameter that helps would be described."""

    does: Phrases = ()
    """A step's action, or what a parameter measures."""
    to: Phrases = ()
    """What it acts on."""
    sure: Phrases = ()
    """Phrases that are enough alone."""
    never: Phrases = ()
    """Phrases that show it to be something else."""
    only_if_named: Phrases = ()
    """Phrases that show it to be something else, unless the line that shows the failure holds one too."""
    any_pause: bool = False
    """Any temporary step that says it pauses something is worth a guess."""
    weak: bool = False
    """A guess, however well the words fit."""


class StepRemedy(Wording):
    after: Literal["migrate", "deploy", "flags"] | None = None
    """The step that it follows up. Without one it prepares, and so goes ahead of `deploy` if the smoke test failed."""
    before: Literal["migrate", "flags", "failed"] | None = None
    """With this, it goes between `after` and that step, even if the two must change places."""
    unless: tuple[str, ...] = ()
    """Kinds that it cannot mend. It is not tried if the failure shows one of them as well."""
    approval: bool = False
    """The tool's standard, safe remedy: it may be proposed even if the step needs approval."""


class ParamRemedy(Wording):
    move: Literal["up", "down", "other"]
    prefer: Phrases = ()
    """The choices to try first."""


class OrderRemedy(_Entry):
    order: tuple[str, str]
    """Built-in steps, or `failed` for the step that failed."""
    weak: bool = False
    about: Phrases = ()
    """If any are given, the failure must hold one of these words."""


class Kind(_Entry):
    name: str
    means: str
    """One sentence for the on-call engineer."""
    nature: Literal["passing", "lasting", "person"] = "lasting"
    """`passing`: retried before any remedy. `person`: never retried, and it silences vaguer kinds."""
    comes_and_goes: bool = False
    """A lasting kind that can also be bad luck. It is retried before any remedy if the same plan has passed lately."""
    final: bool = False
    """It needs a person, and nothing is tried, whatever else the failure shows."""
    clarity: Literal[1, 2, 3] = 3
    """3: the message names the cause. 2: it narrows it down. 1: it is only a symptom."""
    tools: str
    """Those whose messages it is meant for. A kind of plain words, which no one tool prints, has `any application`."""
    checked: str = ""
    """Which of the tools' messages were compared with real ones. The rest were not."""
    patterns: Annotated[tuple[re.Pattern[str], ...], BeforeValidator(_patterns)] = ()
    """One regular expression a line, matched against lower-case text."""
    measurements: Annotated[tuple[re.Pattern[str], ...], BeforeValidator(_patterns)] = ()
    """More patterns, for probes only. A table's cell is read as `heading: cell`, and 95% or more as `<full>`."""
    hints: Phrases = ()
    """Words that suggest the kind in an error that no pattern explains. They support a guess at most."""
    shapes: tuple[Literal["timeout", "old_revision", "flapping", "metric"], ...] = ()
    """Values of `Failure.kind` that count as a match."""
    at: tuple[str, ...] = ()
    """The only steps whose failure it can be."""
    rules_out: tuple[str, ...] = ()
    """Kinds whose messages come with this one's, and mislead."""
    steps: tuple[StepRemedy, ...] = ()
    params: tuple[ParamRemedy, ...] = ()
    orders: tuple[OrderRemedy, ...] = ()


def kind_named(name: str) -> Kind:
    return next(kind for kind in kinds() if kind.name == name)


@cache
def kinds() -> tuple[Kind, ...]:
    themes = sorted((file for file in (_DATA / "kinds").iterdir() if file.name.endswith(".yaml")), key=str)
    return tuple(Kind(name=name, **entry) for theme in themes for name, entry in _read(theme).items())
