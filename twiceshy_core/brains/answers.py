"""What Claude may answer, and how code reads it. An answer that will not do raises `Unacceptable`.

The docstrings of these models are the descriptions that Claude reads.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

from pydantic import ConfigDict, ValidationError

from twiceshy_core.brains.situation import Insight, Situation
from twiceshy_core.config.descriptions import describe_fields
from twiceshy_core.config.fields import ANY_CASE
from twiceshy_core.config.playbook import Playbook, Value, number
from twiceshy_core.config.presets import investigations
from twiceshy_core.config.steps import BUILT_IN_STEPS
from twiceshy_core.learning import prose, rules
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.scripts import Script
from twiceshy_core.text.redaction import depersonalise


class Unacceptable(Exception):
    """The message goes back to the model."""


class ClaudeAnswer(Model):
    model_config = ConfigDict(extra="forbid", json_schema_extra=describe_fields, coerce_numbers_to_str=True)


A = TypeVar("A", bound=ClaudeAnswer)
_FENCED = re.compile(r"(?s)```(?:json)?\n(.*)```")


def read(model: type[A], given: object) -> A:
    if isinstance(given, str) and (fenced := _FENCED.search(given)) and not given.lstrip().startswith("{"):
        given = fenced[1]  # a model that is held to no format often writes Markdown
    try:
        return model.model_validate_json(given) if isinstance(given, str) else model.model_validate(given)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'])) or 'the answer'}: {each['msg']}" for each in error.errors()[:5])
        raise Unacceptable("; ".join(problems)) from None


class ReadTicket(ClaudeAnswer):
    """The whole ticket, and the latest deployments to its environment."""


class ReadFlags(ClaudeAnswer):
    """The present state of the ticket's feature flags. Missing, archived and unreadable are not off."""


class ReadState(ClaudeAnswer):
    """What each step's `current` command prints now, and the facts about this release."""


class ReadLogs(ClaudeAnswer):
    """The service's logs as they are now."""


class SearchEpisodes(ClaudeAnswer):
    """Search past failed trials, of any playbook, and what came of them."""

    query: str
    """A few words, such as part of an error."""


class ParamValue(ClaudeAnswer):
    name: str
    value: str


class SubmitPlan(ClaudeAnswer):
    """End your turn with the plan to run. Code checks it, and tells you if it breaks the playbook or a lesson."""

    steps: list[str]
    """Step names, in order. Leave out the smoke test, which always runs last."""
    params: list[ParamValue]
    """Parameters that should not have their defaults."""

    def plan(self, playbook: Playbook, scripts: Mapping[str, Script]) -> Plan:
        values = {each.name: _typed(each, playbook) for each in self.params}
        usual = {name: param.usual for name, param in playbook.params.items()}
        return Plan(
            steps=tuple(self.steps),
            params={name: value for name, value in values.items() if value != usual.get(name)},
            scripts=tuple(script for name, script in scripts.items() if name in self.steps),
        )


class HandOver(ClaudeAnswer):
    """End your turn by calling a person, because no plan is safe or likely to work."""

    reason: str
    """One or two sentences for the engineer on call: what is wrong, and what they must decide."""


class RequestScript(ClaudeAnswer):
    """Have a shell script drafted and tested in a sandbox, for work that no step of the playbook can do.

    If it passes, you may use its name as a step. It has no undo, and a person must approve the plan.
    """

    name: str
    """A new step name, in snake_case."""
    purpose: str
    """What the script must do, and why."""

    def check(self, playbook: Playbook) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,40}", self.name):
            raise Unacceptable("name: use up to 40 lower-case letters, digits and underscores")
        if self.name in (*playbook.step_names, *BUILT_IN_STEPS):
            raise Unacceptable(f"name: {self.name} is taken")


_TOOLS: dict[str, type[ClaudeAnswer]] = {
    "read_ticket": ReadTicket,
    "read_flags": ReadFlags,
    "read_state": ReadState,
    "read_logs": ReadLogs,
    "search_episodes": SearchEpisodes,
    "submit_plan": SubmitPlan,
    "hand_over": HandOver,
    "request_script": RequestScript,
}


def tools_for(playbook: Playbook) -> dict[str, type[ClaudeAnswer]]:
    return {name: tool for name, tool in _TOOLS.items() if tool is not RequestScript or playbook.scripts}


class RunProbe(ClaudeAnswer):
    """Run a probe again, on the real environment as it is now, to see whether something has lasted."""

    name: str
    """As in the last trial's `probes`."""


class ReadMigrations(ClaudeAnswer):
    """The text of the revision's migrations that are pending, or that this run has applied."""


class ReadCommits(ClaudeAnswer):
    """The revision's commits since the live one, and the files that they change."""


def reflection_tools(playbook: Playbook) -> dict[str, type[ClaudeAnswer]]:
    tools: dict[str, type[ClaudeAnswer]] = {"read_commits": ReadCommits, "search_episodes": SearchEpisodes}
    if playbook.migrate:
        tools["read_migrations"] = ReadMigrations
    if investigations.probes(playbook):
        tools["run_probe"] = RunProbe
    return tools


class ReflectionAnswer(ClaudeAnswer):
    verdict: Annotated[Literal["lesson", "retry", "hand_over"], ANY_CASE]
    text: str
    """The lesson, or why there is none."""
    rule: str
    """The lesson as a rule, or "" if none fits."""
    this_ticket_only: bool = False

    def insight(self, situation: Situation) -> Insight:
        if self.verdict == "retry" and situation.failure.kind == "flapping":
            raise Unacceptable("a check that passes only some of the time is never retried until it is green")
        if self.verdict != "lesson":
            return Insight(verdict=self.verdict, text=self.text[: prose.MAX_CHARACTERS])
        if problem := prose.objection(depersonalise(self.text), situation.failure):
            raise Unacceptable(problem)
        rule = _rule(self.rule, situation.playbook)
        if rule and not rule.applies(situation.facts):
            raise Unacceptable("the rule's condition does not hold for this ticket")
        if rule and situation.trials[-1].plan.follows(rule, situation.playbook):
            raise Unacceptable("the plan that failed already followed this rule")
        amended = plans.amended(situation.trials[-1].plan, situation.playbook, [rule] if rule else [], pins=())
        if rule and not situation.exercises(amended, rule):
            raise Unacceptable("the rule would change nothing, because a step in it has nothing to do for this ticket")
        return Insight(verdict="lesson", text=self.text, rule=rule, this_ticket_only=self.this_ticket_only)


class NoteReading(ClaudeAnswer):
    rule: str
    """The note as a rule, or "" if none fits."""

    def parsed(self, playbook: Playbook) -> Rule | None:
        return _rule(self.rule, playbook)


class ScriptAnswer(ClaudeAnswer):
    critique: str
    """What is wrong with the last draft, if there is one."""
    verdict: Annotated[Literal["accept", "revise"], ANY_CASE]
    """`accept` keeps the last draft as it is."""
    script: str
    """The new draft, or "" if you accept."""


FORMATS: dict[str, type[ClaudeAnswer]] = {"reflect": ReflectionAnswer, "note": NoteReading, "script": ScriptAnswer}


def _rule(text: str, playbook: Playbook) -> Rule | None:
    try:
        return rules.parse(text, playbook) if text.strip() else None
    except InputError as error:
        raise Unacceptable(f"rule: {error}") from None


def _typed(given: ParamValue, playbook: Playbook) -> Value:
    param = playbook.params.get(given.name)
    return number(given.value) if param and not param.choices and param.allows(given.value) else given.value
