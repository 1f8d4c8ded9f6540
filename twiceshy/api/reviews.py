"""Reviews, their settings, and incidents."""

import asyncio
from datetime import datetime

from pydantic import Field, JsonValue

from twiceshy.api.lessons import ListedLesson, listed
from twiceshy.api.operation import Call, ConnectedCall, Limit, Offset, looking_up, operation
from twiceshy_core.model import Model
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import ProposalNow
from twiceshy_core.review.settings import ADJUSTABLE


class ShownReview(Model):
    review: Review
    proposals: list[ProposalNow]
    """Those that it made or applied."""


class ReviewSetting(Model):
    value: JsonValue
    by: str | None = None
    at: datetime | None = None
    """With `by`: who changed it from the config's value, and when."""
    next_due: list[datetime] = Field(default=[])
    caveat: str | None = None
    """With `next_due`, of the schedule: how it differs from what it seems to say, or from what it used to mean."""


class MarkedIncident(Model):
    workflow_id: str
    contested: list[ListedLesson]
    """The lessons that the run proved, which no longer bind."""
    proposals: list[str]
    """The ids of applied proposals that rest on those lessons."""
    still_imposed: list[str]
    """A sentence for each of those lessons' rules that something else imposes."""
    is_repeat: bool
    """It had been marked before, and the note was added to the others."""
    tried: list[str]
    """A sentence for each path of the note or the logs that was tried, as a possible smoke check."""


@operation("GET /reviews", "viewer")
def list_reviews(call: Call, limit: Limit = 20, offset: Offset = 0) -> list[Review]:
    """Newest first, skipped ones too."""
    return call.services.reviews.reviews(offset + limit)[offset:]


@operation("GET /reviews/{id}", "viewer")
def show_review(call: Call, id: str) -> ShownReview:
    """What a review found, and what it rejected."""
    with looking_up():
        return _shown(call, call.services.reviews.review(id))


@operation("POST /reviews", "editor")
async def run_review(call: ConnectedCall, force: bool = False) -> ShownReview:
    """Run a review, or join the one that is running, and wait for it. `force` runs it with too few new runs."""
    return await asyncio.to_thread(_shown, call, await call.services.reviews.run_now(call.by, force=force))


@operation("GET /review-settings", "viewer")
def show_review_settings(call: Call) -> dict[str, ReviewSetting]:
    """The config's settings, with the owners' changes over them."""
    return _settings(call)


@operation("PATCH /review-settings", "owner", repeatable=True, needs_worker=False)
async def change_review_settings(call: ConnectedCall, changes: dict[str, JsonValue]) -> dict[str, ReviewSetting]:
    """A value of null goes back to the config's."""
    await call.services.reviews.change_settings(changes, call.by)
    return await asyncio.to_thread(_settings, call)


@operation("POST /runs/{id:path}/incident", "editor", stable=True, repeatable=True)
def mark_incident(call: Call, id: str, note: str = "") -> MarkedIncident:
    """Mark a deployment that passed as broken after all. Nothing is rolled back."""
    with looking_up():
        call.services.runs.find(id)
    marked = call.services.runs.mark_incident(id, call.by, note)
    return MarkedIncident(
        workflow_id=marked.run_id,
        contested=[listed(each) for each in marked.contested],
        proposals=[each.id for each in marked.proposals],
        still_imposed=list(marked.still_imposed),
        is_repeat=marked.is_repeat,
        tried=[f"GET {each.path}: {each}." for each in marked.answers],
    )


def _shown(call: Call, review: Review) -> ShownReview:
    return ShownReview(review=review, proposals=call.services.reviews.proposals_of(review))


def _settings(call: Call) -> dict[str, ReviewSetting]:
    reviews = call.services.reviews
    settings = reviews.settings()
    values = settings.model_dump(mode="json", include=set(ADJUSTABLE))
    changed = {name: {"by": each.by, "at": each.at} for name, each in reviews.adjustments().items()}
    found = {name: ReviewSetting.model_validate({"value": now} | changed.get(name, {})) for name, now in values.items()}
    return found | {"schedule": found["schedule"].but(next_due=settings.next_times(), caveat=settings.caveat)}
