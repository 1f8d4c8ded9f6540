"""The queue of proposals, and each review's record."""

import asyncio
from contextlib import suppress
from datetime import datetime
from functools import partial

from fastapi import Response
from temporalio.service import RPCError

from twiceshy.server.pages.visit import Visit
from twiceshy_core.store.listing import Listing

_PATIENCE = 10  # seconds; proxies give up on a request long before Claude has read many transcripts


async def index(visit: Visit) -> Response:
    upcoming = None
    with suppress(RPCError, TimeoutError):  # the rest of the page needs only the store
        upcoming = await asyncio.wait_for(visit.reviews.next_review(), 2)
    return await asyncio.to_thread(_queue, visit, upcoming)


def show(visit: Visit) -> Response:
    review = visit.reviews.review(visit.id)
    proposals = [visit.reviews.proposal(id) for id in dict.fromkeys((*review.proposals, *review.applied))]
    return visit.render("review", review=review, proposals=proposals)


async def start(visit: Visit) -> Response:
    running = visit.reviews.run_now(visit.person, force=visit.form.get("action") == "force")
    try:
        review = await asyncio.wait_for(running, _PATIENCE)
    except TimeoutError:
        return visit.redirect(visit.link("/reviews"), "The review has yet to finish. Its proposals will appear here.")
    return visit.redirect(visit.link("/reviews", review.id))


def _queue(visit: Visit, upcoming: datetime | None) -> Response:
    listing = Listing(visit.desk.workspace.database)
    return visit.render(
        "reviews",
        paged=visit.paged(partial(listing.proposals, visit.asked("status"))),
        counts=listing.proposal_counts(),
        reviews=visit.reviews.reviews(100 if visit.asked("history") else 7),
        settings=visit.reviews.settings(),
        upcoming=upcoming,
    )
