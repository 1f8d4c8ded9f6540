"""The Markdown that the Temporal UI shows for a run."""

import re

from twiceshy_core.messages.retests import retest_line
from twiceshy_core.messages.summary import decision_line, summarise, trial_line
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.runs.ticket import Ticket


def about(ticket: Ticket) -> str:
    """What was asked for. It never changes."""
    flags = ", ".join(f"{key} {'on' if on else 'off'}" for key, on in ticket.flags.items())
    fields = {"Ticket": ticket.id, "Playbook": ticket.playbook, "Environment": ticket.environment}
    fields |= {"Revision": ticket.revision, "Flags": flags, "Labels": ", ".join(ticket.labels)}
    return _bullets(*((name, text) for name, text in (*fields.items(), ("Description", ticket.description)) if text))


def current(report: Report) -> str:
    summary = summarise(report)
    parts = [f"### {_plain(summary.title)}", _bullets(*summary.facts)]
    for script in summary.scripts:
        parts += [f"**Script `{script.name}`:** {_plain(script.about)}", f"```\n{script.text}\n```"]
    if summary.options:
        parts.append('**What to send** (More Actions → Send a Signal; as data, nothing or `"a note"`)')
        parts.append("\n".join(f"- `{verb}`: {_plain(effect)}" for verb, effect in summary.options))
    elif report.run.status in ("queued", "running"):
        parts.append("Send `takeover` to stop it between steps, or `abort` to undo it.")
    history = [("Signal", decision_line(decision)) for decision in report.decisions[-3:]]
    history += [(trial.name.capitalize(), trial_line(trial)) for trial in report.attempts[-6:]]
    history += [("Retest", retest_line(report.run))] if report.run.retest else []
    parts += ["**So far**", _bullets(*history)] if history else []
    return "\n\n".join(parts).encode()[:20_000].decode(errors="ignore")  # Temporal's limit


def unrecorded(run: Run) -> str:
    """For a rehearsal, whose run has the details."""
    return _bullets(("Rehearsing", run.id), ("Now", run.doing))


def _bullets(*items: tuple[str, str]) -> str:
    return "\n".join(f"- **{label}:** {_plain(text)}" for label, text in items)


def _plain(text: str) -> str:
    """Text from a ticket or a log can make no link, image or markup. The UI shows any needless backslash."""
    return re.sub(r"[\\`*_\[\]<>&~|]|:(?=\S)", r"\\\g<0>", " ".join(text.split())[:600])
