"""One proposal, with its proof."""

import asyncio

from fastapi import Response

from twiceshy.server.pages.visit import Visit
from twiceshy_core.model import InputError


def show(visit: Visit) -> Response:
    return visit.render("proposal", proposal=visit.services.reviews.proposal(visit.id))


async def act(visit: Visit) -> Response:
    action = visit.action("apply", "dismiss", "revert")
    reviews = visit.services.reviews
    decision = (visit.id, visit.person, visit.note)
    try:
        if action == "dismiss":
            proposal = await asyncio.to_thread(reviews.dismiss, *decision)
        else:
            proposal = await (reviews.apply if action == "apply" else reviews.revert)(*decision)
    except InputError:
        visit.form["note"] = ""  # the history has it, and the form may now be for the opposite decision
        raise
    return visit.redirect(visit.link("/proposals", proposal.id), f"The proposal was {proposal.status}.")
