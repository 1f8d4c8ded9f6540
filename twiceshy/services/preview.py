"""`plan`: what a ticket's first trial would do. It runs only the playbook's read-only commands."""

import asyncio
import sys
from pathlib import Path

from activities.checks.schemas import SchemaQuestion, Schemas
from activities.commands.context import Observer, Questions
from twiceshy.cli import lessons
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.services.run_json import risk_json
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.presets.calls import describe
from twiceshy_core.learning import lifecycle
from twiceshy_core.runs import admission, risk, ticket
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Risk
from twiceshy_core.runs.target import Target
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
    proposal = ProposedPlan(plan=promotion.plan) if promotion else lifecycle.propose(situation)
    behind = [lesson for lesson in proposal.lessons if lesson.rule and proposal.plan.follows(lesson.rule, playbook)]
    target = Target(asked, playbook, proposal.plan.params)
    at_stake = _assess(workspace, target, proposal.plan, context.current.get("deploy"))
    problem = at_stake.database.problem if at_stake.database else None
    approval = risk.why_approval(proposal.plan, playbook, asked, promotion, at_stake)
    if json:
        shown: dict[str, object] = {"ticket": asked.id, "plan": proposal.plan.steps, "params": proposal.plan.params}
        shown |= {"risk": risk_json(at_stake), "approval": approval or None, "problem": problem}
        print_json(shown | {"lessons": [lessons.as_json(lesson) for lesson in behind]})
        return 0
    screen = console()
    screen.print(f"{asked.id}: {asked.playbook} {asked.revision} to {asked.environment}: {proposal.plan}", style="bold")
    drafted = {script.name: f"a drafted script: {script.about}" for script in proposal.plan.scripts}
    rows = [(n, drafted.get(n) or _describe(n, target, context.current.get(n))) for n in proposal.plan.steps]
    for probe in target.probes(asked.revision):
        wants = [probe.expects] * bool(probe.expects) + [f"{part.name}: {part.expects}" for part in probe.parts]
        rows.append(("smoke", probe.label + f", expecting {', '.join(wants)}" * bool(wants)))
    rows += [(f"fact {name}", context.facts[name]) for name in playbook.facts]
    rows += [(lesson.guide or f"lesson {lesson.id}", f"{lesson.rule}\n{lesson.text}") for lesson in behind]
    print_rows(screen, *rows, indent=2)
    screen.print("What is at stake", style="bold")
    print_rows(screen, *risk.facts(at_stake, asked.revision), indent=2)
    if problem:
        screen.print(f"It would stop before any change. {problem}", style="red")
    elif approval:
        screen.print(f"It would wait for approval. {approval}", style="yellow")
    if promotion:
        screen.print(f"{asked.environment} is protected, so this is the plan that passed in {promotion.source}.")
    elif workspace.brain == "claude":
        screen.print("Claude starts from this plan. It may change it, within the playbook and these lessons.")
    return 0


def _assess(workspace: Workspace, target: Target, plan: Plan, live: str | None) -> Risk:
    question = SchemaQuestion.about(target, live)
    schema = asyncio.run(Schemas(workspace).read_schema(question)) if question else None
    incidents = workspace.runs.incidents(target.ticket) if workspace.database.exists else ()
    return risk.assess(plan, target.playbook, live, schema).but(incidents=incidents)


def _describe(name: str, target: Target, current: str | None) -> str:
    if name == "flags":
        return ", ".join(f"{key} {'on' if on else 'off'}" for key, on in target.ticket.flags.items()) or "none to set"
    step = target.playbook.commands[name]
    notes = {f"now {current}": current, "waits for approval": step.approval, "temporary": step.temporary}
    notes |= {"polled": step.until is not None, "no undo": not step.undo and not step.until}
    command = describe(target.argv(step.run or step.until or (), current))
    return command + (f"  ({'; '.join(said)})" if (said := [note for note, holds in notes.items() if holds]) else "")
