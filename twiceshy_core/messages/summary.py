"""What a person is told about a run. The terminal, Slack and the Temporal UI each lay this out their own way."""

import shlex

from twiceshy_core.config.steps import FLAGS, MIGRATE
from twiceshy_core.messages.evidence import evidence_facts, precheck_facts
from twiceshy_core.messages.rehearsals import left_out, rehearsal_facts
from twiceshy_core.messages.watches import watch_facts, watch_line
from twiceshy_core.model import Model
from twiceshy_core.runs import readings, risk
from twiceshy_core.runs.decisions import barred_from
from twiceshy_core.runs.records import UNREADABLE, Decision, Report, Run, Trial, Verb
from twiceshy_core.runs.scripts import Script

_STATUS = {"needs_human": "needs a person", "resolved": "resolved by a person"}


class Summary(Model):
    title: str
    facts: tuple[tuple[str, str], ...]
    scripts: tuple[Script, ...] = ()
    """To be approved, and so shown whole and unchanged."""
    options: tuple[tuple[str, str], ...] = ()
    """The signals that make sense now, each with what it does."""
    command: str = ""
    """How to send the first of them from a terminal."""


def summarise(report: Report, reader: str = "") -> Summary:
    """With the name of its `reader`, it offers nothing that the run would refuse from them."""
    run = report.run
    ticket = report.run.ticket
    question = report.run.question
    status = _STATUS.get(run.status, run.status) + (f" ({question.reason})" if question else "")
    facts = (
        [("Why it stopped", question.why)] if question else [("Now" if run.status == "running" else "State", run.doing)]
    )
    facts += evidence_facts(report)
    if run.proposed:
        facts.append(("Plan to approve", str(run.proposed)))
    if run.risk:
        facts += (risk.facts if run.proposed else risk.database_ahead)(run.risk, ticket.revision)
    if run.rollback and run.rollback.warning:
        facts.append(("Schema", run.rollback.warning))
    if run.promotion and (requesters := run.promotion.requesters or (run.requester,)) != ("",):
        facts.append(("Asked for by", ", ".join(requesters)))
    facts += [("Override", decision_line(each)) for each in report.decisions if each.override and not each.refusal]
    facts += watch_facts(report)
    facts += precheck_facts(run)
    facts += rehearsal_facts(report)
    if run.live and run.status != "running":  # while steps run, the last observation is out of date
        facts.append(("Live", _live(run)))
    if run.status in ("needs_human", "aborted"):
        facts.append(("Changed", _changes(report)))
    if run.skipped:
        facts.append(("Left out", f"{readings.listed(run.skipped)}, which was down. Deploy it again before it serves"))
    if run.unhealthy and run.status != "running":
        facts.append(("Not healthy", f"after the undo, {run.unhealthy}. No check has passed since"))
    if run.migrations:
        facts.append(("Migrations applied", risk.listed([each.name for each in run.migrations])))
    if dropped := risk.dropped([each for trial in report.trials for each in trial.migrations]):
        facts.append(("Dropped", f"{dropped}. Only a backup can bring that data back"))
    if run.fallback:
        facts.append(("Brain", f"fell back from Claude to the rules brain: {run.fallback}"))
    if (usage := report.usage).calls:
        cost = "" if usage.cost is None else f", about ${usage.cost:.3f}"
        facts.append(("Claude", f"{usage.calls} call{'s' * (usage.calls > 1)}, {usage.tokens:,} tokens{cost}"))
    if run.incident is not None:
        facts.append(("Incident", run.incident or "marked as broken"))
    options = _options(run)
    barred = {verb: why for verb, _ in options if (why := barred_from(verb, reader, run))}
    facts += [("Second person", f"{barred[verb]}: `twiceshy {verb} {shlex.quote(ticket.id)}`") for verb in barred][:1]
    has_example = options and options[0][0] not in barred
    return Summary(
        title=f"{ticket.id}: {ticket.playbook} {ticket.revision} to {ticket.environment}: {status}",
        facts=tuple(facts),
        scripts=run.proposed.scripts if run.proposed else (),
        options=tuple(each for each in options if each[0] not in barred),
        command=f'twiceshy {options[0][0]} {shlex.quote(ticket.id)} --note "..."' if has_example else "",
    )


def trial_line(trial: Trial) -> str:
    if trial.failure:
        result = f"{trial.failure.subject} failed{' on a copy' * trial.rehearsed}: {trial.failure.brief}"
        result += f" ({undo_line(trial)})" * trial.rolled_back
    else:
        result = trial.result + " on a copy" * trial.rehearsed
        result += f" after {trial.finished[-1]}" if trial.finished and not trial.passed else ""
    return f"{trial.plan}: {result}{tolerated(trial)}{left_out(trial)}{watch_line(trial)}"


def tolerated(trial: Trial) -> str:
    count = len(trial.tolerated)
    return f", in spite of {count} failed round{'s' * (count > 1)} (the last: {trial.tolerated[-1]})" if count else ""


def undo_line(trial: Trial) -> str:
    parts = []
    if trial.undone is None:
        parts.append("rolled back")
    elif trial.undone:
        parts.append(f"rolled back {', '.join(trial.undone)}")
    if trial.kept:
        names = risk.listed([each.name for each in trial.migrations])
        kept = [f"migrate ({names})" if step == MIGRATE and names else step for step in trial.kept]
        parts.append(f"left {', '.join(kept)} applied")
    if not parts:
        parts.append("no undo was run, as `current` shows no change")
    if trial.undone is not None:
        checks = "smoke test" if trial.watches else "checks"
        parts.append(f"the old revision passes its {checks}" if trial.recovered else "the old revision was not checked")
    return "; ".join(parts)


def decision_line(decision: Decision) -> str:
    line = decision.verb + " (keep)" * decision.keep + " (reverse)" * decision.reverse
    line += f" from {decision.by}" if decision.by else ""
    line += f" (emergency override, as {decision.override})" if decision.override else ""
    line += f" was rejected: {decision.refusal}" if decision.refusal else ""
    return line + (f": {decision.note}" if decision.note else "")


def _live(run: Run) -> str:
    values = ", ".join(f"{name} = {value or '(nothing)'}" for name, value in readings.grouped(run.live).items())
    return values + (f" (read {run.live_at:%Y-%m-%d %H:%M:%S} UTC)" if run.live_at else "")


def _changes(report: Report) -> str:
    """A value that reads as before does not show that the data behind it is as before."""
    run = report.run
    has_run = (
        run.before
        or run.applied
        or not all(trial.failure and trial.failure.is_before_any_step for trial in report.trials)
    )
    if not has_run and report.rehearsals:
        return "no step has run on the real environment, only on a copy"
    if not has_run:
        return "nothing, as no step has run"
    now = {name: run.live.get(name, UNREADABLE) for name in run.before}
    changes = {name: "" if now[name] == was else f"{was} → {now[name]}" for name, was in run.before.items()}
    changes = readings.grouped(changes | {name: UNREADABLE for name in now if now[name] == UNREADABLE})
    unread = [name for name, change in changes.items() if change == UNREADABLE]
    moved = [f"{name} {change}" for name, change in changes.items() if change not in ("", UNREADABLE)]
    same = [name for name, change in changes.items() if not change]
    groups = {
        "": moved,
        "not undone: ": run.applied,
        "could not be read: ": unread,
        "read as before: ": same,
        "undone, with no `current` to check it by: ": [s for s in run.undone if s not in (*run.before, FLAGS)],
    }
    parts = [label + ", ".join(names) for label, names in groups.items() if names]
    if MIGRATE in run.undone:
        parts.append("an undo of migrate has run, and what that did to the rows was not checked")
    return "; ".join(parts) or "no step is on record as applied"


def _options(run: Run) -> tuple[tuple[Verb, str], ...]:
    if not run.question:
        return ()
    undo = f"undo {', '.join(reversed(run.undoable))}" if run.undoable else "give up"
    variants = "; with keep, undo nothing" if run.undoable else ""
    if run.can_reverse:
        variants += "; with reverse, also take back the migrations, which destroys the data in what they added"
    again = "try again" if run.is_rollback else "try again, with fresh trials"
    options: list[tuple[Verb, str]] = [
        ("resume", f"look again and {'ask for approval' if run.promotion else again}"),
        ("resolve", f"you deployed {run.ticket.revision} by hand: smoke-test it and close"),
        ("abort", f"{undo} and free the environment{variants}"),
    ]
    return (("approve", "run this plan, once"), *options) if run.question.reason == "approval" else tuple(options)
