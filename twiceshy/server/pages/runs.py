"""The list of runs, and one run with its decisions."""

import asyncio
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import pairwise
from typing import cast, get_args

from fastapi import Response

from twiceshy.server.pages import output, watch_plots
from twiceshy.server.pages.visit import Visit
from twiceshy.services.run_records import refusal_of
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.measures.wording import counted
from twiceshy_core.messages.retests import retest_line
from twiceshy_core.messages.summary import decision_line, summarise
from twiceshy_core.model import Ambiguous, InputError, named
from twiceshy_core.runs import overrides
from twiceshy_core.runs.progress import StepState, step_states
from twiceshy_core.runs.records import OPEN, Run, Status, Trial, Verb
from twiceshy_core.runs.search import Search

GROUPS = {
    "waiting": ["needs_human"],
    "moving": ["queued", "running"],
    "ended": [status for status in get_args(Status) if status not in OPEN],
}
_VARIANTS = ("abort keep", "approve override", "resolve override")
STATUSES = {"any": get_args(Status), "open": OPEN} | {status: (status,) for status in get_args(Status)}


@dataclass(frozen=True)
class ShownStep:
    name: str
    state: StepState
    change: str
    """`added` or `moved` since the trial before, if it was."""


def index(visit: Visit) -> Response:
    runs = visit.services.runs
    runs.notice_terminated()
    status = visit.asked("status") and named("status", visit.asked("status"), STATUSES)
    search = Search(text=visit.asked("q"), statuses=STATUSES[status or "any"], incidents=bool(visit.asked("incident")))
    searches = {"exact": search.but(exact=True)}
    for name, statuses in GROUPS.items():
        searches[name] = search.but(statuses=tuple(each for each in search.statuses if each in statuses))
    counts = {name: runs.count(each) for name, each in searches.items()}
    shown = [visit.asked("only")] if visit.asked("only") in searches else searches
    return visit.render(
        "runs",
        groups={name: visit.paged(partial(runs.search, searches[name])) for name in shown if counts[name]},
        counts=counts,
        total=sum(counts.values()),
        status=status,
        statuses=list(STATUSES)[1:],
        locks=visit.services.environments.locks(),
    )


def show(visit: Visit) -> Response:
    runs = visit.services.runs
    runs.notice_terminated(visit.id)
    try:
        report = runs.report(visit.id)
    except Ambiguous:
        return visit.redirect(visit.link("/runs", q=visit.id), "That ticket has several open runs. Choose one.")
    run = report.run
    pairs = pairwise((None, *report.attempts))
    cards = [(trial, _steps(trial, before, run), _followed(visit, trial)) for before, trial in pairs if trial]
    return visit.render(
        "run",
        report=report,
        summary=summarise(report, visit.person.name),
        trials=[card for card in cards if not card[0].rehearsed],
        retest=retest_line(report.run),
        rehearsals=[card for card in cards if card[0].rehearsed],
        chart=watch_plots.chart,
        blocker=runs.blocker(run),
        may_override=overrides.is_offered(run, visit.person, visit.services.config),
        others=runs.others_of_ticket(run),
        printed=output.latest(visit, run.id),
        temporal=visit.services.engine.link(run),
    )


async def act(visit: Visit) -> Response:
    runs = visit.services.runs
    run = await asyncio.to_thread(runs.find, visit.id)
    action, _, variant = visit.action(*get_args(Verb), *_VARIANTS, "incident").partition(" ")
    if action == "incident":
        return await asyncio.to_thread(_mark, visit, run)
    shown = visit.form.get("question") or "none"
    answer = await runs.decide(
        run,
        cast(Verb, action),
        by=visit.person.name,
        note=visit.note,
        question=shown,
        keep=variant == "keep",
        override=visit.person if variant == "override" else None,
        once=repr(visit.form),  # a double click sends the same form twice
    )
    if not (refusal := refusal_of(answer)):
        return visit.redirect(visit.link("/runs", run.id), f"The run accepted your {action}.")
    report = await asyncio.to_thread(runs.report, run.id)
    if report.run.status in OPEN and shown != (report.run.question.id if report.run.question else "none"):
        refusal = "the run has moved on since you opened it"
    obeyed = [f". Its last decision was {decision_line(each)}" for each in report.decisions if not each.refusal]
    raise InputError(f"this {action} changed nothing, because {refusal}" + "".join(obeyed[-1:]))


def _mark(visit: Visit, run: Run) -> Response:
    incident = visit.services.runs.mark_incident(run.id, visit.person, visit.note)
    notice = f"It is marked as an incident, which contests {counted(len(incident.contested), 'lesson')}."
    if incident.is_repeat:
        notice = "It was already marked as an incident. Every note is kept."
    notice += "".join(f" {each}" for each in incident.still_imposed)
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


def _steps(trial: Trial, before: Trial | None, run: Run) -> list[ShownStep]:
    names = (*trial.plan.steps, SMOKE)
    earlier = (*before.plan.steps, SMOKE) if before else names
    blocks = SequenceMatcher(None, earlier, names).get_matching_blocks()
    in_place = {name for block in blocks for name in names[block.b : block.b + block.size]}
    return [
        ShownStep(name, state, "" if name in in_place or name not in names else "moved" if name in earlier else "added")
        for name, state in step_states(trial, run).items()
    ]
