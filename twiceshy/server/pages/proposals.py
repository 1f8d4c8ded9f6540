"""One proposal, with its proof."""

import asyncio

from fastapi import Response

from twiceshy.server.pages.visit import Visit


def show(visit: Visit) -> Response:
    proposal = visit.services.reviews.proposal(visit.id)
    return visit.render("proposal", proposal=proposal, obstacle=visit.services.reviews.obstacle(proposal))


async def act(visit: Visit) -> Response:
    action = visit.action("apply", "dismiss", "revert")
    reviews = visit.services.reviews
    if action == "dismiss":
        proposal = await asyncio.to_thread(reviews.dismiss, visit.id, visit.person, visit.note)
    else:
        proposal = await (reviews.apply if action == "apply" else reviews.revert)(visit.id, visit.person, visit.note)
    return visit.redirect(visit.link("/proposals", proposal.id), f"The proposal was {proposal.status}.")
