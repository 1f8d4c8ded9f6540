"""The queue of proposals, and each review's record."""

import asyncio
from contextlib import suppress
from datetime import datetime
from functools import partial

from fastapi import Response
from temporalio.service import RPCError

from twiceshy.server.pages.visit import Visit

_PATIENCE = 10  # seconds; proxies give up on a request long before Claude has read many transcripts


async def index(visit: Visit) -> Response:
    upcoming = None
    with suppress(RPCError, TimeoutError):  # the rest of the page needs only the store
        upcoming = await asyncio.wait_for(visit.services.reviews.next_review(), 2)
    return await asyncio.to_thread(_queue, visit, upcoming)


def show(visit: Visit) -> Response:
    review = visit.services.reviews.review(visit.id)
    proposals = visit.services.reviews.proposals_of(review)
    return visit.render("review", review=review, proposals=proposals)


async def start(visit: Visit) -> Response:
    running = visit.services.reviews.run_now(visit.person, force=visit.form.get("action") == "force")
    try:
        review = await asyncio.wait_for(running, _PATIENCE)
    except TimeoutError:
        return visit.redirect(visit.link("/reviews"), "The review has yet to finish. Its proposals will appear here.")
    return visit.redirect(visit.link("/reviews", review.id))


def _queue(visit: Visit, upcoming: datetime | None) -> Response:
    reviews = visit.services.reviews
    return visit.render(
        "reviews",
        paged=visit.paged(partial(reviews.proposal_page, visit.asked("status"))),
        counts=reviews.proposal_counts(),
        reviews=reviews.reviews(100 if visit.asked("history") else 7),
        settings=reviews.settings(),
        upcoming=upcoming,
    )
