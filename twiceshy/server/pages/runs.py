"""The list of runs, and one run with its decisions."""

import asyncio
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import pairwise
from typing import cast, get_args

from fastapi import Response

from twiceshy.server.pages import output
from twiceshy.server.pages.visit import Visit
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.measures.wording import counted
from twiceshy_core.messages.summary import decision_line, summarise
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import OPEN, Run, Status, Trial, Verb

GROUPS = {
    "waiting": ["needs_human"],
    "moving": ["queued", "running"],
    "ended": [status for status in get_args(Status) if status not in OPEN],
}


@dataclass(frozen=True)
class ShownStep:
    name: str
    state: str
    """`done`, `failed`, `unreached`, or `planned` where the record does not say."""
    change: str
    """`added` or `moved` since the trial before, if it was."""


def index(visit: Visit) -> Response:
    words = visit.asked("q").split()[:10]
    shown = [visit.asked("only")] if visit.asked("only") in GROUPS else GROUPS
    groups = {name: visit.paged(partial(visit.services.runs.search, GROUPS[name], words)) for name in shown}
    return visit.render("runs", groups=groups, locks=visit.services.environments.locks())


def show(visit: Visit) -> Response:
    runs = visit.services.runs
    report = runs.report(visit.id)
    pairs = pairwise((None, *report.trials))
    return visit.render(
        "run",
        report=report,
        summary=summarise(report),
        trials=[(trial, _steps(trial, before), _followed(visit, trial)) for before, trial in pairs if trial],
        blocker=runs.blocker(report.run),
        printed=output.latest(visit, report.run.id),
        temporal=visit.services.engine.link(report.run),
    )


async def act(visit: Visit) -> Response:
    runs = visit.services.runs
    run = await asyncio.to_thread(runs.find, visit.id)
    action, _, variant = visit.action(*get_args(Verb), "abort keep", "incident").partition(" ")
    if action == "incident":
        return await asyncio.to_thread(_mark, visit, run)
    verb = cast(Verb, action)
    shown = visit.form.get("question")
    why = "the run has moved on since you opened it"
    if shown == (run.question.id if run.question else "none"):
        by = visit.person.name
        if decision := await runs.decide(run, verb, by=by, note=visit.note, question=shown, keep=variant == "keep"):
            if not decision.refusal:
                return visit.redirect(visit.link("/runs", run.id), f"The run accepted your {verb}.")
            why = decision.refusal
    # A colleague may have been quicker, or the first half of a double click.
    report = await asyncio.to_thread(runs.report, run.id)
    obeyed = [f". Its last decision was {decision_line(each)}" for each in report.decisions if not each.refusal]
    raise InputError(f"this {verb} changed nothing, because {why}" + "".join(obeyed[-1:]))


def _mark(visit: Visit, run: Run) -> Response:
    incident = visit.services.runs.mark_incident(run.id, visit.person, visit.note)
    notice = f"It is marked as an incident, which contests {counted(len(incident.contested), 'lesson')}."
    notice += "".join(f" Consider reverting “{proposal.title}”." for proposal in incident.proposals)
    return visit.redirect(visit.link("/runs", run.id), notice)


def _followed(visit: Visit, trial: Trial) -> dict[str, str]:
    """Links by label. The id of a skill's rule is the skill's name, then `@` and its version."""
    links = {}
    for name, is_skill, _ in (id.partition("@") for id in trial.lessons):
        if is_skill:
            links[name] = f"{visit.link('/skills')}#{name}"
        else:
            links[f"lesson {name[:4]}"] = visit.link("/lessons", name)
    return links


def _steps(trial: Trial, before: Trial | None) -> list[ShownStep]:
    names = (*trial.plan.steps, SMOKE)
    earlier = (*before.plan.steps, SMOKE) if before else names
    blocks = SequenceMatcher(None, earlier, names).get_matching_blocks()
    in_place = {name for block in blocks for name in names[block.b : block.b + block.size]}
    states = ["done" if trial.passed else "planned"] * len(names)
    if trial.failure and trial.failure.step in names:
        states = ["done"] * names.index(trial.failure.step) + ["failed"] + ["unreached"] * len(names)
    return [
        ShownStep(name, state, "" if name in in_place else "moved" if name in earlier else "added")
        for name, state in zip(names, states, strict=False)
    ]
