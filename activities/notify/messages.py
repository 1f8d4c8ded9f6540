"""A run's Slack message and its thread, built from the store's record. All outside text is escaped and cut."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from twiceshy_core.config.fields import spoken
from twiceshy_core.messages.buttons import LABELS, Button, Seen
from twiceshy_core.messages.summary import decision_line, summarise, trial_line
from twiceshy_core.runs.records import OPEN, Question, Report, Run
from twiceshy_core.runs.scripts import Script

_ICONS = {"deployed": "✅", "resolved": "✅", "needs_human": "✋", "running": "🚀", "queued": "⏳"}
_STYLES = {"approve": {"style": "primary"}, "abort": {"style": "danger"}, "rollback": {"style": "danger"}}
_SECTION = 2000
_MESSAGE = 12_500  # Slack takes 3,000 characters in a section, and about 13,000 in a message
_SCRIPTS = 5000  # of a headline
Block = dict[str, Any]


@dataclass(frozen=True)
class Message:
    key: str
    """Names the message within its run, so that it is posted once."""
    text: str
    blocks: list[Block]
    broadcast: bool = False
    """A reply that is also shown in the channel."""


def headline(report: Report, links: Mapping[str, str | None], buttons: Sequence[Button]) -> Message:
    """Slack refuses one that is too long, and would go on showing the last, so its facts are cut until it fits."""
    for limit in (1000, 300, 100):
        if _size((message := _headline(report, links, buttons, limit)).blocks) <= _MESSAGE:
            break
    return message


def _headline(report: Report, links: Mapping[str, str | None], buttons: Sequence[Button], limit: int) -> Message:
    summary = summarise(report)
    blocks = [_section(f"{_ICONS.get(report.run.status, '⏹️')} {summary.title}")]
    blocks += [_labelled(label, text, limit) for label, text in summary.facts]
    if _fit(summary.scripts):
        blocks += [block for script in summary.scripts for block in _script(script)]
    else:
        blocks.append(_labelled("Scripts", "too long for this message. Read them in its thread before you approve."))
    blocks += [_labelled(trial.name.capitalize(), trial_line(trial), limit) for trial in report.attempts[-1:]]
    if summary.options:
        lines = "\n".join(f"`{verb}` {_escape(effect, 400)}" for verb, effect in summary.options)
        blocks.append(_markup(f"*Send one signal*\n{lines}\nFor example `{_escape(summary.command, 300)}`"))
    if buttons:
        seen = Seen.of(report).model_dump_json()
        blocks.append({"type": "actions", "elements": [_button(button, seen) for button in buttons]})
    if known := [f"<{_escape(url, 1400)}|{label}>" for label, url in links.items() if url]:
        blocks.append(_markup(" · ".join(known)))
    return Message("headline", _escape(summary.title, 1000), blocks)


def thread(report: Report) -> list[Message]:
    replies = [message for _, message in sorted(_events(report), key=lambda event: event[0])]
    if report.run.status not in OPEN:
        replies.append(_reply("ending", report.run.status.capitalize(), report.run.doing))
    return replies


def reminder(run: Run, question: Question, waited: timedelta) -> Message:
    about = f"{waited.days} days" if waited.days > 1 else spoken(waited)
    label = f"{run.ticket.id} ({run.ticket.playbook} to {run.ticket.environment}) still needs a person after {about}"
    return replace(_reply(f"{question.id}-after-{spoken(waited)}", label, question.why), broadcast=True)


def outcome(text: str) -> Message:
    """For the presser of a button."""
    return Message("outcome", _escape(text, 300), [_section(text)])


def _events(report: Report) -> Iterator[tuple[datetime, Message]]:
    for trial in report.attempts:
        if not trial.ended_at:
            continue
        key = f"{'r' * trial.rehearsed}{trial.number}"
        message = _reply(f"trial-{key}", trial.name.capitalize(), trial_line(trial))
        if trial.failure and trial.failure.output:
            message.blocks.append(_section(trial.failure.output[-1000:]))
        yield trial.ended_at, message
        if text := trial.lesson or trial.remark:
            yield trial.ended_at, _reply(f"lesson-{key}", "Lesson" if trial.lesson else "No lesson", text)
    for question in report.run.questions:
        yield question.at, _reply(question.id, f"Needs a person ({question.reason})", question.why)
    if (waiting := report.run.question) and not _fit(scripts := summarise(report).scripts):
        for script in scripts:
            title = _escape(f"Script {script.name}", 300)
            yield waiting.at, Message(f"{waiting.id}-script-{script.name}", title, _script(script))
    for decision in report.decisions:
        if not decision.refusal:
            ticket = report.run.ticket
            override = f"Emergency override on {ticket.id} ({ticket.playbook} to {ticket.environment})"
            reply = _reply(
                f"decision-{decision.id}", override if decision.override else "Decision", decision_line(decision)
            )
            yield decision.at, replace(reply, broadcast=bool(decision.override))


def _reply(key: str, label: str, text: str) -> Message:
    return Message(key, _escape(f"{label}: {text}", 300), [_labelled(label, text)])


def _script(script: Script) -> list[Block]:
    code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": script.text}]}
    return [_labelled(f"Script {script.name}", script.about), {"type": "rich_text", "elements": [code]}]


def _fit(scripts: Sequence[Script]) -> bool:
    return sum(_size(_script(script)) for script in scripts) <= _SCRIPTS


def _size(blocks: list[Block]) -> int:
    return len(json.dumps(blocks, ensure_ascii=False))


def _button(button: Button, value: str) -> Block:
    label = LABELS[button.action]
    style = _STYLES.get(button.action, {})
    element: Block = {"type": "button", "action_id": button.action, "text": _plain(label, 75), "value": value, **style}
    if button.warning:
        words = {"title": f"{label} this run?", "text": button.warning, "confirm": label, "deny": "Not now"}
        element["confirm"] = {part: _plain(text, 300) for part, text in words.items()} | style
    return element


def _labelled(label: str, text: str, limit: int = 1000) -> Block:
    """Rich text has no markup to escape, so `*`, `_` and `<!channel>` in a log are shown as they are."""
    cut = (text if len(text) <= limit else f"{text[: limit - 1]}…") or "-"
    parts = [{"type": "text", "text": f"{label}: ", "style": {"bold": True}}, {"type": "text", "text": cut}]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": parts}]}


def _section(text: str) -> Block:
    return {"type": "section", "text": _plain(text, _SECTION)}


def _plain(text: str, limit: int) -> Block:
    return {"type": "plain_text", "text": _escape(text, limit), "emoji": False}


def _markup(text: str) -> Block:
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}


def _escape(text: str, limit: int) -> str:
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if len(escaped) <= limit:
        return escaped
    cut = escaped[: limit - 1]
    return (cut[: cut.rindex("&")] if "&" in cut[-4:] else cut) + "…"  # never half an entity
