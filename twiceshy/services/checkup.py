"""What `doctor` checks in one playbook."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Literal, NamedTuple

from activities import credentials
from activities.commands.context import Observer, Questions
from twiceshy.services.rehearsal_checkup import check_rehearsal
from twiceshy.services.watch_checkup import check_watch
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.fields import Command
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace

_NOT_RUN = re.compile(r"scripts\.test|(?:smoke|watch)\.(?!checks\.\d+\.run$)|flags\.(?!(read|enable|disable)$)")


class CheckResult(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str


def checkup(name: str, playbook: Playbook, workspace: Workspace) -> Iterator[CheckResult]:
    programs = list(_programs(name, playbook, workspace.folder))
    yield from programs
    if all(finding.status == "ok" for finding in programs):
        yield from _live(name, playbook, workspace)
    for place, target in _targets(name, playbook).items():
        for is_well, found in check_rehearsal(target, workspace) if playbook.environments[place].rehearsal else ():
            yield CheckResult("rehearsal", "ok" if is_well else "problem", f"{name} in {place}: {found}")
    for place, target in _targets(name, playbook).items():
        for status, found in check_watch(target, workspace):
            yield CheckResult("watch", status, f"{name} in {place}: {found}")
    auths = [playbook.flags.auth if playbook.flags else None, *(check.auth for check in playbook.smoke.checks)]
    auths += [check.auth for check in playbook.watch.checks] if playbook.watch else []
    for problem in dict.fromkeys(filter(None, map(credentials.problem, auths))):
        yield CheckResult("secrets", "problem", f"{name}: {problem.partition(';')[0]}")
    yield from (CheckResult("playbook", "warning", f"{name}: {spot}") for spot in _weak_spots(name, playbook))


def _programs(name: str, playbook: Playbook, folder: Path) -> Iterator[CheckResult]:
    places: dict[str, list[str]] = {}
    for place, words in (*playbook.templates(), *_copying(playbook)):
        if not _NOT_RUN.match(place) and not names_in(program := _program(words)):
            places.setdefault(program, []).append(place)
    for program, used in places.items():
        path = folder / program
        if found := shutil.which(path if os.sep in program else program):
            yield CheckResult("commands", "ok", f"{name}: {program} is {os.path.normpath(found)}")
        else:
            problem = (
                "is not on PATH" if os.sep not in program else "is not executable" if path.exists() else "is missing"
            )
            yield CheckResult("commands", "problem", f"{name}: {program} {problem} (used by {', '.join(used)})")


def _copying(playbook: Playbook) -> Iterator[tuple[str, Command]]:
    for place, environment in playbook.environments.items():
        for field in ("create", "destroy", "verify"):
            if (words := getattr(environment.rehearsal, field, None)) and not Call.of(words):
                yield f"environments.{place}.rehearsal.{field}", words


def _program(words: Command) -> str:
    if not (call := Call.of(words)) or not call.tool:
        return words[0]
    program = call.tool[0]
    return f"{call['folder']}/{program}" if call["folder"] and os.sep in program and program[0] != os.sep else program


def _live(name: str, playbook: Playbook, workspace: Workspace) -> Iterator[CheckResult]:
    """Ask each preset what is live, where that needs no ticket and no other machine."""
    asked = {
        step: each.current
        for step, each in playbook.commands.items()
        if each.current and Call.of(each.current) and not names_in(*each.current) & {"revision", "ticket"}
    }
    for place, target in _targets(name, playbook).items():
        if playbook.environments[place].task_queue == DEFAULT_QUEUE:
            questions = Questions(current={step: target.argv(command) for step, command in asked.items()})
            context = asyncio.run(Observer(workspace).observe(questions))
            for step, value in context.current.items():
                yield CheckResult("presets", "ok", f"{name} in {place}: {step} is at {value or 'nothing yet'}")
            yield from (
                CheckResult("presets", "problem", f"{name} in {place}: {problem}") for problem in context.unread
            )


def _weak_spots(name: str, playbook: Playbook) -> Iterator[str]:
    targets = _targets(name, playbook)
    queues = {key: each.task_queue for key, each in playbook.environments.items()}
    if playbook.migrate and playbook.migrate.undo:
        yield (
            "migrate has an `undo`, which runs by itself after any later failure and can destroy rows; "
            "remove it to leave migrations applied"
        )
    if playbook.deploy and not playbook.deploy.undo:
        yield "deploy has no `undo`, so a broken revision stays live"
    for step, each in (("migrate", playbook.migrate), ("deploy", playbook.deploy)):
        if each and each.current and Call.of(each.current):
            aims = {place: (queues[place], target.argv(each.current)) for place, target in targets.items()}
            if same := next((pair for pair in combinations(aims, 2) if aims[pair[0]] == aims[pair[1]]), None):
                yield f"{step} changes the same thing in {' and '.join(same)}; use {{environment}} or `vars` in it"
    checks = [word for place, words in playbook.templates() if place.startswith("smoke.") for word in words]
    if "revision" not in names_in(*checks):
        yield "no smoke check uses {revision}, so the old one could pass"


def _targets(name: str, playbook: Playbook) -> dict[str, Target]:
    return {
        place: Target(Ticket(id="doctor", playbook=name, environment=place, revision="any"), playbook)
        for place in playbook.environments
    }
