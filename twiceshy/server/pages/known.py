"""Known bad revisions and known failures."""

import asyncio

from fastapi import Response

from twiceshy.server.pages.visit import Visit


def index(visit: Visit) -> Response:
    entries = visit.services.known.all()
    standing = [each for each in entries if not each.cleared]
    cleared = [each for each in entries if each.cleared]
    shown = cleared if visit.asked("cleared") else standing
    paged = visit.paged(lambda limit, offset: shown[offset : offset + limit])
    return visit.render("known", paged=paged, standing=len(standing), cleared=len(cleared))


def show(visit: Visit) -> Response:
    return visit.render("known_entry", entry=visit.services.known.find(visit.id))


async def act(visit: Visit) -> Response:
    visit.action("clear")
    entry = await asyncio.to_thread(visit.services.known.clear, visit.id, visit.person, visit.note)
    notice = "It is cleared. A run that already waits for it goes on once someone resumes it."
    return visit.redirect(visit.link("/known", entry.id), notice)
