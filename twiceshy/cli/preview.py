"""`plan`: what a ticket's first trial would do. It runs only the playbook's read-only commands."""

import asyncio
import sys
from pathlib import Path

from activities.commands.context import Observer, Questions
from twiceshy.cli import lessons
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy_core import admission, lifecycle, ticket
from twiceshy_core.commands import Target
from twiceshy_core.diagnosis.brain import RulesBrain
from twiceshy_core.presets.calls import describe
from twiceshy_core.situation import Proposal, Situation
from twiceshy_core.workspace import Workspace


def plan(config: Path, path: Path, json: bool) -> int:
    workspace = Workspace(config)
    asked = ticket.load(path, workspace.config, workspace.redact)
    playbook = workspace.playbook(asked.playbook)
    promotion = admission.vet(workspace, asked, again=True)
    context = asyncio.run(Observer(workspace).observe(Questions.about(Target(asked, playbook))))
    if context.problems:
        print("The state of the service is unknown:", *context.problems, sep="\n  ", file=sys.stderr)
        return 1
    known = workspace.lessons.recall(asked.playbook, "") if workspace.database.exists else ()
    situation = Situation(run_id="", ticket=asked, playbook=playbook, facts=context.facts, lessons=known)
    proposal = Proposal(plan=promotion.plan) if promotion else lifecycle.propose(situation, RulesBrain())
    behind = [lesson for lesson in proposal.lessons if lesson.rule and proposal.plan.follows(lesson.rule, playbook)]
    if json:
        shown = {"ticket": asked.id, "plan": proposal.plan.steps, "params": proposal.plan.params}
        print_json(shown | {"lessons": [lessons.as_json(lesson) for lesson in behind]})
        return 0
    target, screen = Target(asked, playbook, proposal.plan.params), console()
    screen.print(f"{asked.id}: {asked.playbook} {asked.revision} to {asked.environment}: {proposal.plan}", style="bold")
    drafted = {script.name: f"a drafted script: {script.about}" for script in proposal.plan.scripts}
    rows = [(n, drafted.get(n) or _describe(n, target, context.current.get(n))) for n in proposal.plan.steps]
    for probe in target.probes(asked.revision):
        wants = [probe.expects] * bool(probe.expects) + [f"{part.name}: {part.expects}" for part in probe.parts]
        rows.append(("smoke", probe.label + f", expecting {', '.join(wants)}" * bool(wants)))
    rows += [(f"fact {name}", context.facts[name]) for name in playbook.facts]
    rows += [(lesson.guide or f"lesson {lesson.id}", f"{lesson.rule}\n{lesson.text}") for lesson in behind]
    print_rows(screen, *rows, indent=2)
    if promotion:
        screen.print(f"{asked.environment} is protected, so this is the plan that passed in {promotion.source}.")
    elif workspace.brain == "claude":
        screen.print("Claude starts from this plan. It may change it, within the playbook and these lessons.")
    return 0


def _describe(name: str, target: Target, current: str | None) -> str:
    if name == "flags":
        return ", ".join(f"{key} {'on' if on else 'off'}" for key, on in target.ticket.flags.items()) or "none to set"
    step = target.playbook.commands[name]
    notes = {f"now {current}": current, "waits for approval": step.approval, "temporary": step.temporary}
    notes |= {"polled": step.until is not None, "no undo": not step.undo and not step.until}
    command = describe(target.argv(step.run or step.until or (), current))
    return command + (f"  ({'; '.join(said)})" if (said := [note for note, holds in notes.items() if holds]) else "")
