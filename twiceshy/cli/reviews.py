"""`review`, `reviews list|show|settings` and `incident`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from rich.text import Text

from twiceshy.api import reviews
from twiceshy.cli import proposals
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy_core.model import InputError, named
from twiceshy_core.review.findings import Finding, Review
from twiceshy_core.review.settings import ADJUSTABLE


def run(config: Path, force: bool, json: bool) -> int:
    shown = open_backend(config).call(reviews.run_review(force))
    _print(shown, json, findings=False)
    return int(shown.review.status == "failed")


def list_reviews(config: Path, limit: int, json: bool) -> None:
    found = open_backend(config).every(reviews.list_reviews(), limit)
    if json:
        print_json([_as_json(each) for each in found])
    elif found:
        rows = [(each.id, f"{each.started_at:%Y-%m-%d %H:%M}", each.status, each.says) for each in found]
        print_rows(console(), *rows, header=("ID", "STARTED (UTC)", "STATUS", "OUTCOME"))
    else:
        print("No reviews yet.")


def show(config: Path, id: str | None, json: bool) -> None:
    backend = open_backend(config)
    if not (found := [id] if id else [each.id for each in backend.call(reviews.list_reviews(1))]):
        raise InputError("there has been no review yet; run `twiceshy review`")
    _print(backend.call(reviews.show_review(found[0])), json, findings=True)


def settings(config: Path, given: Sequence[str], reset: Sequence[str], json: bool) -> None:
    backend = open_backend(config)
    changes = dict[str, JsonValue]()
    for name, equals, value in (each.partition("=") for each in given):
        if not equals:
            raise InputError(f"write NAME=VALUE, such as enabled=false, and not {name[:40]!r}")
        changes[named("setting", name, ADJUSTABLE)] = value.strip()
    changes |= {named("setting", name, ADJUSTABLE): None for name in reset}
    found = backend.call(reviews.change_review_settings(changes) if changes else reviews.show_review_settings())
    if json:
        about = found["schedule"].model_dump(mode="json", include={"next_due", "caveat"})
        return print_json({name: each.value for name, each in found.items()} | about)
    rows = []
    for name, setting in found.items():
        now = setting.value
        said = ", ".join(map(str, now)) if isinstance(now, list) else str(now).lower() if isinstance(now, bool) else now
        origin = f"  (set by {setting.by} on {setting.at:%Y-%m-%d})" if setting.at else ""
        rows.append((name, Text.assemble(str(said) or "none", (origin, "dim"))))
        rows += [("", Text(f"due {at:%a %Y-%m-%d %H:%M %z}", "dim")) for at in setting.next_due]
        rows += [("", Text(setting.caveat, "yellow"))] if setting.caveat else []
    return print_rows(console(), *rows)


def incident(config: Path, id: str, note: str, json: bool) -> None:
    marked = open_backend(config).call(reviews.mark_incident(id, note))
    if json:
        return print_json(marked.model_dump())
    screen = console()
    screen.print(f"{marked.workflow_id} is marked as an incident. Nothing was rolled back.")
    if marked.is_repeat:
        screen.print("It had been marked before. Every note is kept.")
    screen.print("Its revision is now known bad, so another ticket for it waits for approval.")
    for said in marked.tried:
        screen.print(said)
    for lesson in marked.contested:
        screen.print(f"Lesson {lesson.id} is contested, and no longer binds: {lesson.rule or lesson.text}")
    for said in marked.still_imposed:
        screen.print(said, style="yellow")
    for each in marked.proposals:
        screen.print(f"An applied change rests on what it proved. To take that back: twiceshy proposals revert {each}")
    return None


def _print(shown: reviews.ShownReview, json: bool, *, findings: bool) -> None:
    review = shown.review
    if json:
        return print_json(_as_json(review))
    screen = console()
    screen.print(f"Review {review.id}. {review.says or 'It is running.'}", style="bold")
    if made := shown.proposals:
        proposals.print_list(made)
    rows = [_row(each) for each in review.findings if findings]
    rows += [
        (each.verdict.replace("_", " "), f"{each.title}\n{each.says}")
        for each in review.follow_ups
        if findings or each.verdict == "did_not_work"
    ]
    rows += [("merged", each) for each in review.merged] + [("not sent", each) for each in review.undelivered]
    rows += [("no model", f"Claude could not read all the evidence: {review.fallback}")] if review.fallback else []
    if rows:
        print_rows(screen, *((Text(label, "dim"), text) for label, text in rows), indent=2)
    if not findings and review.status != "failed":
        hint = f"twiceshy proposals show {made[0].id}" if made else "twiceshy reviews show" if review.findings else ""
        hint = "twiceshy review --force" if review.status == "skipped" else hint
        screen.print(f"Next: {hint}" if hint else "", end="\n" if hint else "", style="dim")
    return None


def _row(finding: Finding) -> tuple[str, str]:
    figures = f"{', '.join(finding.playbooks)}; support {finding.support:,}, "
    figures += f"confidence {finding.confidence:.0%}, {finding.trend}"
    return finding.verdict.replace("_", "-"), f"{finding.summary} ({figures})\n{finding.reason}"


def _as_json(review: Review) -> dict[str, Any]:
    fields = {"id", "status", "started_at", "says", "new_runs", "runs", "trials", "proposals", "applied"}
    fields |= {"follow_ups", "fallback", "tokens", "undelivered"}
    found = {"pattern", "playbooks", "summary", "support", "confidence", "verdict", "reason", "trend", "proposal"}
    return review.model_dump(mode="json", include={**dict.fromkeys(fields, True), "findings": {"__all__": found}})
