"""The pages, and who may send each one's form."""

from functools import partial

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from twiceshy.server.access import Access
from twiceshy.server.pages import (
    known,
    lessons,
    output,
    proposals,
    report,
    reviews,
    runs,
    sessions,
    settings,
    sign_in,
    status,
)
from twiceshy.server.pages.page import Page, missing
from twiceshy.server.pages.rendering import STATIC
from twiceshy.server.pages.visit import Visit, root
from twiceshy.services.connected import ConnectedServices

PAGES = (
    Page("/", status.index),
    Page("/environments/{id:path}", status.show, status.act),
    Page("/sign-in", sign_in.show, sign_in.enter, actors="anyone"),
    Page("/sign-out", sign_in.home, sign_in.leave, actors="viewer"),
    Page("/runs", runs.index),
    Page("/runs/{id:path}", runs.show, runs.act),
    Page("/logs/{id:path}", output.whole),
    Page("/latest-output/{id:path}", output.refreshed),
    Page("/reviews", reviews.index, reviews.start),
    Page("/reviews/settings", settings.show, settings.save, actors="owner"),
    Page("/reviews/{id}", reviews.show),
    Page("/proposals/{id}", proposals.show, proposals.act),
    Page("/lessons", lessons.index),
    Page("/lessons/{id}", lessons.show, lessons.act),
    Page("/playbooks/{id}", lessons.playbook),
    Page("/known", known.index),
    Page("/known/{id}", known.show, known.act),
    Page("/skills", lessons.skills),
    Page("/report", report.show),
)
_MISSING = Page("", missing, actors="anyone")


def add_to(app: FastAPI, services: ConnectedServices, access: Access) -> None:
    not_found = app.router.default

    async def answer(page: Page, request: Request) -> Response:
        session = sessions.resume(request.cookies.get(sessions.COOKIE, ""), access)
        return await page.answer(Visit(request, services, access, session))

    async def elsewhere(scope: Scope, receive: Receive, send: Send) -> None:
        browsing = scope["type"] == "http" and "text/html" in Request(scope).headers.get("accept", "")
        await (await answer(_MISSING, Request(scope)) if browsing else not_found)(scope, receive, send)

    for prefix in {"", root(services)}:  # a proxy may strip its path, or pass it on
        app.mount(f"{prefix}/static", StaticFiles(directory=STATIC))
        for page in PAGES:
            methods = ["GET", "POST"] if page.act else ["GET"]
            app.router.add_route(prefix + page.path, partial(answer, page), methods, include_in_schema=False)
    app.router.default = elsewhere
    app.include_router(APIRouter(lifespan=lambda _: report.kept_current(services)))


def sign_in_link(address: str, token: str) -> str:
    return f"{address}/sign-in?token={token}"
