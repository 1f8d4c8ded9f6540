"""`review`, `reviews list|show|settings` and `incident`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text

from twiceshy.cli import lessons, proposals
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.cli.reviewing import with_temporal
from twiceshy.services.local import open_services
from twiceshy.services.review_records import ReviewRecords
from twiceshy.services.whoami import operator
from twiceshy_core.model import InputError, named
from twiceshy_core.review.findings import Finding, Review
from twiceshy_core.review.settings import ADJUSTABLE

if TYPE_CHECKING:
    from twiceshy.services.reviews import ReviewService


def run(config: Path, force: bool, json: bool) -> int:
    async def body(reviews: "ReviewService") -> int:
        review = await reviews.run_now(operator(), force=force)
        _print(reviews, review, json, findings=False)
        return int(review.status == "failed")

    return with_temporal(open_services(config), body)


def list_reviews(config: Path, limit: int, json: bool) -> None:
    found = open_services(config).reviews.reviews(limit)
    if json:
        print_json([_as_json(each) for each in found])
    elif found:
        rows = [(each.id, f"{each.started_at:%Y-%m-%d %H:%M}", each.status, each.says) for each in found]
        print_rows(console(), *rows, header=("ID", "STARTED (UTC)", "STATUS", "OUTCOME"))
    else:
        print("No reviews yet.")


def show(config: Path, id: str | None, json: bool) -> None:
    reviews = open_services(config).reviews
    if not (found := [reviews.review(id)] if id else reviews.reviews(1)):
        raise InputError("there has been no review yet; run `twiceshy review`")
    _print(reviews, found[0], json, findings=True)


def settings(config: Path, given: Sequence[str], reset: Sequence[str], json: bool) -> int:
    services = open_services(config)
    changes = dict[str, object]()
    for name, equals, value in (each.partition("=") for each in given):
        if not equals:
            raise InputError(f"write NAME=VALUE, such as enabled=false, and not {name[:40]!r}")
        changes[named("setting", name, ADJUSTABLE)] = value.strip()
    changes |= {named("setting", name, ADJUSTABLE): None for name in reset}

    async def body(reviews: "ReviewService") -> int:
        await reviews.change_settings(changes, operator())
        return 0

    if changes and (code := with_temporal(services, body, needs_worker=False)):
        return code
    reviews = services.reviews
    values = reviews.settings().model_dump(mode="json", include=set(ADJUSTABLE))
    adjusted = reviews.adjustments()
    if json:
        print_json(values)
        return 0
    rows = []
    for name, now in values.items():
        said = ", ".join(now) if isinstance(now, list) else str(now).lower() if isinstance(now, bool) else str(now)
        origin = f"  (set by {set_.by} on {set_.at:%Y-%m-%d})" if (set_ := adjusted.get(name)) else ""
        rows.append((name, Text.assemble(said or "none", (origin, "dim"))))
    print_rows(console(), *rows)
    return 0


def incident(config: Path, id: str, note: str, json: bool) -> None:
    marked = open_services(config).runs.mark_incident(id, operator(), note)
    if json:
        contested = [lessons.as_json(each) for each in marked.contested]
        return print_json(
            {"workflow_id": marked.run_id, "contested": contested, "proposals": [each.id for each in marked.proposals]}
        )
    screen = console()
    screen.print(f"{marked.run_id} is marked as an incident. Nothing was rolled back.")
    for lesson in marked.contested:
        screen.print(f"Lesson {lesson.id} is contested, and no longer binds: {lesson.rule or lesson.text}")
    for each in marked.proposals:
        screen.print(
            f"An applied change rests on what it proved. To take that back: twiceshy proposals revert {each.id}"
        )
    return None


def _print(reviews: ReviewRecords, review: Review, json: bool, *, findings: bool) -> None:
    if json:
        return print_json(_as_json(review))
    screen = console()
    screen.print(f"Review {review.id}. {review.says or 'It is running.'}", style="bold")
    if made := reviews.proposals_of(review):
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
