"""What a person is told about a run. The terminal, Slack and the Temporal UI each lay this out their own way."""

import shlex

from twiceshy_core.model import Model
from twiceshy_core.runs import Decision, Report, Run, Trial
from twiceshy_core.scripts import Script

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


def summarise(report: Report) -> Summary:
    run, ticket, question = report.run, report.run.ticket, report.run.question
    status = _STATUS.get(run.status, run.status) + (f" ({question.reason})" if question else "")
    facts = (
        [("Why it stopped", question.why)] if question else [("Now" if run.status == "running" else "State", run.doing)]
    )
    failure = report.trials[-1].failure if question and report.trials else None
    if failure and failure.logged and failure.logged not in failure.output:
        facts.append(("The logs say", failure.logged[:300]))
    if run.proposed:
        facts.append(("Plan to approve", str(run.proposed)))
    if run.promotion and run.requester:
        facts.append(("Asked for by", run.requester))
    if run.live and run.status != "running":  # while steps run, the last observation is out of date
        facts.append(("Live", ", ".join(f"{name} = {value or '(nothing)'}" for name, value in run.live.items())))
    if run.status in ("needs_human", "aborted"):
        facts.append(("Changed", _changes(run)))
    if run.fallback:
        facts.append(("Brain", f"fell back from Claude to the rules brain: {run.fallback}"))
    if (usage := report.usage).calls:
        cost = "" if usage.cost is None else f", about ${usage.cost:.3f}"
        facts.append(("Claude", f"{usage.calls} call{'s' * (usage.calls > 1)}, {usage.tokens:,} tokens{cost}"))
    if run.incident is not None:
        facts.append(("Incident", run.incident or "marked as broken"))
    options = _options(run)
    return Summary(
        title=f"{ticket.id}: {ticket.playbook} {ticket.revision} to {ticket.environment}: {status}",
        facts=tuple(facts),
        scripts=run.proposed.scripts if run.proposed else (),
        options=options,
        command=f'twiceshy {options[0][0]} {shlex.quote(ticket.id)} --note "..."' if options else "",
    )


def trial_line(trial: Trial) -> str:
    if trial.failure:
        result = f"{trial.failure.step} failed: {trial.failure.brief}" + (f" ({undo_line(trial)})" * trial.rolled_back)
    else:
        result = "passed" if trial.passed else "interrupted" if trial.ended_at else "running"
    return f"{trial.plan}: {result}"


def undo_line(trial: Trial) -> str:
    return "rolled back" + (f", but for {', '.join(trial.kept)}, with no undo" if trial.kept else "")


def decision_line(decision: Decision) -> str:
    line = decision.verb + (" (keep)" if decision.keep else "") + (f" from {decision.by}" if decision.by else "")
    line += f" was rejected: {decision.refusal}" if decision.refusal else ""
    return line + (f": {decision.note}" if decision.note else "")


def _changes(run: Run) -> str:
    moved = [f"{name} {was} → {run.live[name]}" for name, was in run.before.items() if run.live.get(name, was) != was]
    parts = [", ".join(moved)] if moved else []
    parts += [f"not undone: {', '.join(run.applied)}"] if run.applied else []
    return "; ".join(parts) or "nothing"


def _options(run: Run) -> tuple[tuple[str, str], ...]:
    if not run.question:
        return ()
    undo = f"undo {', '.join(reversed(run.undoable))}" if run.undoable else "give up"
    options = [
        ("resume", f"look again and {'ask for approval' if run.promotion else 'try again, with fresh trials'}"),
        ("resolve", f"you deployed {run.ticket.revision} by hand: smoke-test it and close"),
        ("abort", f"{undo} and free the environment" + ("; with keep, undo nothing" if run.undoable else "")),
    ]
    return (("approve", "run this plan, once"), *options) if run.question.reason == "approval" else tuple(options)
