"""Opens a conversation. What rarely changes comes first, so that it is read from the cache."""

import json
import re
from importlib.resources import files
from typing import Any, Literal

import yaml

from activities.brain.claude import outline
from twiceshy_core.brains import answers
from twiceshy_core.brains.calls import Block
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.memory.notes import Notes
from twiceshy_core.model import Model
from twiceshy_core.review.reading import ReviewAnswer
from twiceshy_core.runs.probe_results import bounded

_MAX_OUTPUT = 8000  # thinking counts toward it
_DESCRIPTION = 1500
_SHARED = {"plan": ["choices"], "reflect": ["choices", "rules"], "note": ["rules"]}
_DATA_TAG = re.compile(r"(?i)<(?=[^\w=]{0,20}data)")


class Opening(Model):
    task: Literal["plan", "reflect", "note", "script", "review"]
    playbook: Playbook
    situation: Situation | None = None
    request: str
    """What is asked, in twiceshy's words. Outside text in it has been through `data`."""


def data(name: str, value: object) -> str:
    """Outside text as JSON, in which nothing can close the tag."""
    text = _DATA_TAG.sub(r"\\u003c", json.dumps(value, ensure_ascii=False))
    return f'<data name="{name}">\n{text}\n</data>'


def note_opening(note: str, playbook: Playbook) -> Opening:
    return Opening(task="note", playbook=playbook, request=data("note", note))


def setup(opening: Opening, model: str) -> dict[str, Any]:
    role = "\n".join(_prompt(f"{name}.txt") for name in ("common", opening.task, *_SHARED.get(opening.task, ())))
    shown = json.dumps(outline.of_playbook(opening.playbook), ensure_ascii=False, separators=(",", ":"))
    team = "\n".join(["The playbook:", shown, *_terms(shown)])
    if instructions := opening.playbook.instructions:
        team += f"\n\nThe team's instructions:\n{instructions}"
    system = [{"type": "text", "text": role}, {"type": "text", "text": team, "cache_control": {"type": "ephemeral"}}]
    request: dict[str, Any] = {"model": model, "max_tokens": _MAX_OUTPUT, "system": system}
    if opening.task != "plan":
        schema = _schema(ReviewAnswer if opening.task == "review" else answers.FORMATS[opening.task])
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    schemas = {name: _schema(tool) for name, tool in _tools(opening).items()}
    tools = [
        {"name": name, "description": schema.pop("description"), "input_schema": schema, "strict": True}
        for name, schema in schemas.items()
    ]
    return request | {"tools": tools} if tools else request


def _prompt(name: str) -> str:
    return files("activities.brain.claude").joinpath(f"prompts/{name}").read_text()


def _terms(shown: str) -> list[str]:
    """What the keys in some JSON mean. Within a string a quote is escaped, so outside text cannot pass for a key."""
    return [f"`{key}`: {means}" for key, means in yaml.safe_load(_prompt("terms.yaml")).items() if f'"{key}":' in shown]


def _schema(model: type[Model]) -> dict[str, Any]:
    from anthropic import transform_schema  # slow to import, and the rules brain never needs it

    schema = model.model_json_schema()
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)  # it only repeats a name
        each.pop("default", None)
    return transform_schema(schema | {"required": list(schema["properties"])})


def _tools(opening: Opening) -> dict[str, type[answers.ClaudeAnswer]]:
    if opening.task == "reflect":
        return answers.reflection_tools(opening.playbook)
    return answers.tools_for(opening.playbook) if opening.task == "plan" else {}


def first_message(opening: Opening, notes: Notes | None) -> list[Block]:
    parts = []
    if situation := opening.situation:
        ticket = situation.ticket.but(description=bounded(situation.ticket.description, _DESCRIPTION))
        parts += [data("ticket", ticket.model_dump(exclude_defaults=True)), data("facts", situation.facts)]
        parts += [data("the ticket's flags before the trial", situation.flags)] if ticket.flags else []
        if pins := situation.pins:
            parts.append(data("fixed orders", [f"{pin.first} before {pin.then}: {pin.why}" for pin in pins]))
        parts += _trials(situation, opening)
    if notes:
        groups = {"binding lessons": notes.addendum, "advice": notes.advice, "this run's lessons": notes.scratchpad}
        parts += [data(name, [_lesson(each) for each in lessons]) for name, lessons in groups.items() if lessons]
        parts += [data("this run's earlier lessons, summarised", notes.earlier)] if notes.earlier else []
    return [{"type": "text", "text": "\n\n".join([*parts, opening.request])}]


def _trials(situation: Situation, opening: Opening) -> list[str]:
    """A planner comes after the reflection, whose lesson stands in for the evidence."""
    parts = []
    kind = "Trials"
    if trials := situation.trials:
        last = None if opening.task == "plan" else trials[-1]
        shown = data("trials", [outline.of_trial(each, with_evidence=each is last) for each in trials])
        parts += [shown, *_terms(shown)]
        kind = "Rehearsals" if trials[-1].rehearsed else kind
    if cap := situation.max_trials:
        parts.append(f"{kind} left before a person is called: {max(cap - situation.failures, 0)}.")
    return parts


def _lesson(lesson: Lesson) -> dict[str, Any]:
    shown = lesson.model_dump(include={"playbook", "status", "text", "this_ticket_only"}, exclude_defaults=True)
    return shown | {"rule": lesson.rule and str(lesson.rule)}
