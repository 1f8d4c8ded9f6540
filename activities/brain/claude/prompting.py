"""Opens a conversation. What rarely changes comes first, so that it is read from the cache."""

import json
from importlib.resources import files
from typing import Any, Literal

from twiceshy_core.brains import answers
from twiceshy_core.brains.calls import Block
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets import investigations
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.memory.notes import Notes
from twiceshy_core.model import Model
from twiceshy_core.review.reading import ReviewAnswer
from twiceshy_core.runs.records import Trial

_MAX_OUTPUT = 8000  # thinking counts toward it
_EXCERPT = 1500
_LAST_EXCERPT = 6000


class Opening(Model):
    task: Literal["plan", "reflect", "note", "script", "review"]
    playbook: Playbook
    situation: Situation | None = None
    request: str
    """What is asked, in twiceshy's words. Outside text in it has been through `data`."""


def data(name: str, value: object) -> str:
    """Outside text as JSON, in which nothing can close the tag."""
    text = json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")
    return f'<data name="{name}">\n{text}\n</data>'


def note_opening(note: str, playbook: Playbook) -> Opening:
    return Opening(task="note", playbook=playbook, request=data("note", note))


def setup(opening: Opening, model: str) -> dict[str, Any]:
    from anthropic import transform_schema  # slow to import, and the rules brain never needs it

    names = ["common", opening.task, *(["rules"] if opening.task in ("reflect", "note") else [])]
    role = "\n".join(files("activities.brain.claude").joinpath(f"prompts/{name}.txt").read_text() for name in names)
    playbook = opening.playbook.but(plan=opening.playbook.runbook)
    shown = playbook.model_dump_json(exclude_defaults=True, exclude={"instructions", "environments"})
    team = f"The playbook:\n{shown}\n\nThe team's instructions:\n{playbook.instructions or 'None.'}"
    system = [{"type": "text", "text": role}, {"type": "text", "text": team, "cache_control": {"type": "ephemeral"}}]
    request: dict[str, Any] = {"model": model, "max_tokens": _MAX_OUTPUT, "system": system}
    if opening.task != "plan":
        schema = transform_schema(ReviewAnswer if opening.task == "review" else answers.FORMATS[opening.task])
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    schemas = {name: transform_schema(tool) for name, tool in _tools(opening).items()}
    tools = [
        {"name": name, "description": schema.pop("description"), "input_schema": schema, "strict": True}
        for name, schema in schemas.items()
    ]
    return request | {"tools": tools} if tools else request


def _tools(opening: Opening) -> dict[str, type[answers.ClaudeAnswer]]:
    if opening.task == "reflect" and investigations.probes(opening.playbook):
        return {answers.RUN_PROBE: answers.RunProbe}
    return answers.tools_for(opening.playbook) if opening.task == "plan" else {}


def first_message(opening: Opening, notes: Notes | None) -> list[Block]:
    parts = []
    if situation := opening.situation:
        ticket = situation.ticket.but(description=situation.ticket.description[:_EXCERPT])
        parts += [data("ticket", ticket.model_dump()), data("facts", situation.facts)]
        parts += [data("the ticket's flags before the trial", situation.flags)] if ticket.flags else []
        if pins := situation.pins:
            parts.append(data("fixed orders", [f"{pin.first} before {pin.then}: {pin.why}" for pin in pins]))
        if situation.trials:
            parts.append(data("trials", [_trial(each, each is situation.trials[-1]) for each in situation.trials]))
    if notes:
        groups = {"binding lessons": notes.addendum, "advice": notes.advice, "this run's lessons": notes.scratchpad}
        parts += [data(name, [_lesson(each) for each in lessons]) for name, lessons in groups.items() if lessons]
        parts += [data("this run's earlier lessons, summarised", notes.earlier)] if notes.earlier else []
    return [{"type": "text", "text": "\n\n".join([*parts, opening.request])}]


def _trial(trial: Trial, is_last: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"number": trial.number, "plan": str(trial.plan)}
    if trial.rehearsed:
        shown["rehearsal"] = {"ran_on": "a copy, which was then destroyed", "steps_not_run": trial.left_out}
    if failure := trial.failure:
        size = _LAST_EXCERPT if is_last else _EXCERPT // 3
        shown |= {"failed_step": failure.step, "result": failure.headline, "output": failure.output[-size:]}
        shown |= {"logs": failure.new_logs[-size:], "not_undone": trial.kept}
        if failure.precheck:
            shown["precheck"] = {"name": failure.precheck, "note": "It failed ahead of failed_step, which did not run"}
        if failure.probes and is_last:
            shown["probes"] = {each.name: {"about": each.about, "printed": each.text} for each in failure.probes}
    return shown


def _lesson(lesson: Lesson) -> dict[str, Any]:
    return lesson.model_dump(include={"playbook", "status", "text"}) | {"rule": lesson.rule and str(lesson.rule)}
