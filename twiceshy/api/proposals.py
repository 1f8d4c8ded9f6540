"""What reviews have proposed, and the skills that applying those has made."""

import asyncio
from typing import TYPE_CHECKING

from twiceshy.api.operation import Call, ConnectedCall, Limit, Offset, looking_up, operation
from twiceshy_core.model import named
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.proposals import ProposalNow, ProposalStatus

if TYPE_CHECKING:
    from twiceshy.services.bindings import Skill


class ShownGuide(Guide):
    effect: str = "replaced"
    """What this version does now: `in_force`, `partly_in_force`, `overridden`, `inapplicable` or `reverted`."""
    problems: tuple[str, ...] = ()
    """A sentence for each playbook in which it is not wholly in force."""


@operation("GET /proposals", "viewer")
def list_proposals(
    call: Call, status: ProposalStatus | None = None, limit: Limit = 50, offset: Offset = 0
) -> list[ProposalNow]:
    """Newest first."""
    return call.services.reviews.proposals(status)[offset : offset + limit]


@operation("GET /proposals/{id}", "viewer")
def show_proposal(call: Call, id: str) -> ProposalNow:
    """A proposal's change, evidence and backtest, by its id or the start of it."""
    return _found(call, id)


@operation("POST /proposals/{id}/dismiss", "editor")
def dismiss_proposal(call: Call, id: str, note: str = "") -> ProposalNow:
    """Turn a proposal down. It does not return without new evidence."""
    return _found(call, call.services.reviews.dismiss(_found(call, id).id, call.by, note).id)


@operation("POST /proposals/{id}/apply", "editor")
async def apply_proposal(call: ConnectedCall, id: str, note: str = "") -> ProposalNow:
    """Make a proposal's change."""
    await call.services.reviews.apply((await asyncio.to_thread(_found, call, id)).id, call.by, note)
    return await asyncio.to_thread(_found, call, id)


@operation("POST /proposals/{id}/revert", "editor")
async def revert_proposal(call: ConnectedCall, id: str, note: str = "") -> ProposalNow:
    """Take an applied proposal's change back."""
    await call.services.reviews.revert((await asyncio.to_thread(_found, call, id)).id, call.by, note)
    return await asyncio.to_thread(_found, call, id)


@operation("GET /skills", "viewer")
def list_skills(call: Call, limit: Limit = 50, offset: Offset = 0) -> list[ShownGuide]:
    """The latest version of each skill, runbook fix and instruction."""
    return list(map(_latest, call.services.bindings.skills().values()))[offset : offset + limit]


@operation("GET /skills/{name:path}", "viewer")
def show_skill(call: Call, name: str) -> list[ShownGuide]:
    """Every version of one, oldest first."""
    known = call.services.bindings.skills()
    with looking_up():
        skill = known[named("skill", name, known)]
    return [*(ShownGuide(**dict(each)) for each in skill.versions[:-1]), _latest(skill)]


def _latest(skill: "Skill") -> ShownGuide:
    return ShownGuide(**dict(skill.versions[-1]), effect=skill.state, problems=skill.problems)


def _found(call: Call, id: str) -> ProposalNow:
    with looking_up():
        return call.services.reviews.proposal(id)
