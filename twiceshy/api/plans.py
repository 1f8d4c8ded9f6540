"""What a ticket's first trial would do, in the words of `twiceshy plan`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from twiceshy.api.lessons import current
from twiceshy.api.operation import Call, Failed, operation
from twiceshy.api.views import Rows
from twiceshy.services.run_json import risk_json
from twiceshy_core.config.presets.catalog import describe
from twiceshy_core.learning.effects import source
from twiceshy_core.messages import watches
from twiceshy_core.model import Model
from twiceshy_core.runs import risk, watch_checks
from twiceshy_core.runs.readings import listed
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket

if TYPE_CHECKING:
    from twiceshy.services.preview import Preview


class PlanView(Model):
    title: str
    steps: Rows
    binding: Rows
    not_binding: Rows
    risk: Rows
    remarks: Rows
    """Each with its style."""
    plan: dict[str, Any]
    """What `--json` prints."""


@operation("POST /tickets/preview", "editor", repeatable=True)
def preview_ticket(call: Call, ticket: Ticket) -> PlanView:
    """The first trial's commands, and what is at stake. It runs only read-only commands."""
    from twiceshy.services.preview import UnknownState  # it imports Temporal, which is slow

    services = call.services
    try:
        preview = services.preview(services.tickets.admissible(ticket))
    except UnknownState as error:
        raise Failed(str(error)) from None
    ticket = preview.ticket
    return PlanView(
        title=f"{ticket.id}: {ticket.playbook} {ticket.revision} to {ticket.environment}: {preview.plan}",
        steps=tuple((name, services.redact(text)) for name, text in _steps(preview)),
        binding=tuple(_bindings(preview)),
        not_binding=tuple(_not_binding(preview)),
        risk=tuple(risk.facts(preview.risk, ticket.revision)),
        remarks=tuple(_remarks(preview)),
        plan=_as_json(preview),
    )


def _as_json(preview: "Preview") -> dict[str, object]:
    return {
        "ticket": preview.ticket.id,
        "plan": preview.plan.steps,
        "params": preview.plan.params,
        "risk": risk_json(preview.risk),
        "watch": _watched(Target(preview.ticket, preview.playbook, preview.plan.params)),
        "approval": preview.approval,
        "problem": preview.problem,
        "lessons": [current(each).model_dump() for each in preview.effects if each.state == "in_force"],
        "not_binding": [current(each).model_dump() for each in preview.effects if each.state != "in_force"],
    }


def _steps(preview: "Preview") -> list[tuple[str, str]]:
    ticket = preview.ticket
    plan = preview.plan
    target = Target(ticket, preview.playbook, plan.params)
    drafted = {script.name: f"a drafted script: {script.about}" for script in plan.scripts}
    rows = [(name, drafted.get(name) or _describe(name, target, preview.current.get(name))) for name in plan.steps]
    if waves := target.environment.in_waves():
        each = [name for name in plan.steps if preview.playbook.runs_on_each_target(name)]
        rows.append(("waves", f"{', then '.join(map(listed, waves))}, each with its own {', '.join(each)}"))
    for probe in (target if target.has_own_checks else target.on(waves[0][0])).probes(ticket.revision):
        wants = [probe.expects] * bool(probe.expects) + [f"{part.name}: {part.expects}" for part in probe.parts]
        rows.append(("smoke", probe.label + f", expecting {', '.join(wants)}" * bool(wants)))
    rows += [("watch", text) for text in _watched(target)]
    rows += [(f"fact {name}", preview.facts[name]) for name in preview.playbook.facts]
    return rows


def _watched(target: Target) -> list[str]:
    if not (watch := target.playbook.watch):
        return []
    when = f"every {watches.span(watch.every)} for {watches.span(watch.length)}"
    if watch.first_wave and len(target.environment.in_waves()) > 1:
        when += f", and for {watches.span(watch.first_wave)} after the first wave"
    return [", ".join(filter(None, [each.label, watches.limits(each), when])) for each in watch_checks.tracks(target)]


def _bindings(preview: "Preview") -> Iterator[tuple[str, str]]:
    for pin in preview.playbook.pins:
        if {pin.first, pin.then} <= set(preview.plan.steps):
            yield "pin", f"{pin.first} before {pin.then}\n{pin.why}"
    for effect in preview.effects:
        if effect.state == "in_force":
            lesson = effect.lesson
            yield source(lesson), "\n".join(filter(None, [str(lesson.rule), lesson.text, f"({lesson.why})"]))


def _not_binding(preview: "Preview") -> Iterator[tuple[str, str]]:
    for effect in preview.effects:
        if effect.state != "in_force":
            yield source(effect.lesson), f"{effect.lesson.rule} ({effect.state})\n{effect.why}"


def _remarks(preview: "Preview") -> Iterator[tuple[str, str]]:
    if preview.problem:
        yield f"It would stop before any change. {preview.problem}", "red"
    elif preview.approval:
        yield f"It would wait for approval. {preview.approval}", "yellow"
    if passed_in := preview.promoted_from:
        yield f"{preview.ticket.environment} is protected, so this is the plan that passed in {passed_in}.", ""
    elif preview.brain == "claude":
        yield "If Claude has something to decide, it may change this plan, within the playbook and these lessons.", ""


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
