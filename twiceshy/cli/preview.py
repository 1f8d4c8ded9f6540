"""`plan`."""

import sys
from pathlib import Path

from twiceshy.cli import lessons
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.services.local import open_services
from twiceshy.services.preview import Preview, UnknownState
from twiceshy.services.run_json import risk_json
from twiceshy_core.config.presets.calls import describe
from twiceshy_core.runs import risk
from twiceshy_core.runs.target import Target


def plan(config: Path, path: Path, json: bool) -> int:
    services = open_services(config)
    [ticket] = services.tickets.load([path])
    try:
        preview = services.preview(ticket)
    except UnknownState as error:
        print(error, file=sys.stderr)
        return 1
    if json:
        print_json(_as_json(preview))
    else:
        _print(preview)
    return 0


def _as_json(preview: Preview) -> dict[str, object]:
    return {
        "ticket": preview.ticket.id,
        "plan": preview.plan.steps,
        "params": preview.plan.params,
        "risk": risk_json(preview.risk),
        "approval": preview.approval,
        "problem": preview.problem,
        "lessons": [lessons.as_json(lesson) for lesson in preview.lessons],
    }


def _print(preview: Preview) -> None:
    ticket = preview.ticket
    plan = preview.plan
    target = Target(ticket, preview.playbook, plan.params)
    screen = console()
    screen.print(f"{ticket.id}: {ticket.playbook} {ticket.revision} to {ticket.environment}: {plan}", style="bold")
    drafted = {script.name: f"a drafted script: {script.about}" for script in plan.scripts}
    rows = [(name, drafted.get(name) or _describe(name, target, preview.current.get(name))) for name in plan.steps]
    for probe in target.probes(ticket.revision):
        wants = [probe.expects] * bool(probe.expects) + [f"{part.name}: {part.expects}" for part in probe.parts]
        rows.append(("smoke", probe.label + f", expecting {', '.join(wants)}" * bool(wants)))
    rows += [(f"fact {name}", preview.facts[name]) for name in preview.playbook.facts]
    rows += [(lesson.guide or f"lesson {lesson.id}", f"{lesson.rule}\n{lesson.text}") for lesson in preview.lessons]
    print_rows(screen, *rows, indent=2)
    screen.print("What is at stake", style="bold")
    print_rows(screen, *risk.facts(preview.risk, ticket.revision), indent=2)
    if preview.problem:
        screen.print(f"It would stop before any change. {preview.problem}", style="red")
    elif preview.approval:
        screen.print(f"It would wait for approval. {preview.approval}", style="yellow")
    if preview.promoted_from:
        screen.print(f"{ticket.environment} is protected, so this is the plan that passed in {preview.promoted_from}.")
    elif preview.brain == "claude":
        screen.print("Claude starts from this plan. It may change it, within the playbook and these lessons.")


def _describe(name: str, target: Target, current: str | None) -> str:
    if name == "flags":
        return ", ".join(f"{key} {'on' if on else 'off'}" for key, on in target.ticket.flags.items()) or "none to set"
    step = target.playbook.commands[name]
    notes = {f"now {current}": current, "waits for approval": step.approval, "temporary": step.temporary}
    notes |= {"polled": step.until is not None, "no undo": not step.undo and not step.until}
    command = describe(target.argv(step.run or step.until or (), current))
    return command + (
        f"  ({'; '.join(said)})" if (said := [note for note, applies in notes.items() if applies]) else ""
    )
