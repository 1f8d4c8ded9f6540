"""What every page has in common: sign-in, roles, CSRF checks, headers and errors."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Response
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from temporalio.service import RPCError

from twiceshy.engine.binary import EngineError
from twiceshy.server.pages import sign_in
from twiceshy.server.pages.visit import Visit
from twiceshy_core.model import Ambiguous, InputError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'; script-src 'self'; connect-src 'self'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_EARLIER_SESSION = "That form is from an earlier session, so nothing was changed. Check the page, and send it again."
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Page:
    path: str
    show: Callable[[Visit], Response | Awaitable[Response]]
    """Unless async, it runs in a thread, as the worker shares the event loop. `InputError` means "not found"."""
    act: Callable[[Visit], Awaitable[Response]] | None = None
    """Takes the page's form. After an `InputError` the page is shown again, with the message."""
    actors: Literal["anyone", "viewer", "editor", "owner"] = "editor"
    """The least role that may send the form. Only a page for `anyone` is shown without a session."""

    async def answer(self, visit: Visit) -> Response:
        try:
            response = await self._answer(visit)
        except Ambiguous as error:
            response = visit.error(409, "Which one?", str(error))
        except InputError as error:
            response = visit.error(404, "Not found", str(error))
        except HTTPException as error:
            response = visit.error(error.status_code, "That form could not be read", error.detail)
        except Exception as error:
            _log.exception("%s %s failed", visit.request.method, self.path)
            down = isinstance(error, SQLAlchemyError)
            title = "The store did not answer" if down else "Something went wrong"
            response = visit.error(503 if down else 500, title, "Try again. The server's log has the details.")
        response.headers.update(_HEADERS)
        return response

    async def _answer(self, visit: Visit) -> Response:
        if visit.request.method == "POST":
            form = await visit.request.form(max_files=0, max_fields=50)
            visit.form = {name: str(value).replace("\0", "") for name, value in form.items()}
            if _from_elsewhere(visit):
                visit.form = {}  # another site's words must not be shown as the visitor's own
                return visit.error(403, "Nothing was changed", "That form was sent from another site.")
        if not visit.session and self.actors != "anyone":
            return sign_in.ask(visit, self._address(visit))
        if "\0" in visit.request.scope["path"]:  # PostgreSQL cannot even look for it
            return missing(visit)
        if visit.request.method != "POST" or not self.act:
            return await self._shown(visit)
        if refusal := self._refusal(visit):
            if refusal != _EARLIER_SESSION or "action" not in visit.form:
                return visit.error(403, "Nothing was changed", refusal)
            return await self._shown_again(visit, 403, refusal)
        try:
            return await self.act(visit)
        except InputError as error:
            return await self._shown_again(visit, 422, str(error))
        except EngineError as error:
            return await self._shown_again(visit, 503, str(error))
        except RPCError as error:
            _log.warning("Temporal did not answer %s: %s", self.path, error)
            problem = "Temporal did not answer. Try again. The server's log has the details."
            return await self._shown_again(visit, 503, problem)

    async def _shown_again(self, visit: Visit, status: int, problem: str) -> Response:
        visit.problem = problem
        response = await self._shown(visit)
        response.status_code = status
        return response

    async def _shown(self, visit: Visit) -> Response:
        shown = await asyncio.to_thread(self.show, visit)
        return shown if isinstance(shown, Response) else await shown

    def _address(self, visit: Visit) -> str:
        """What was asked for, below the root. The request's own URL has lost the quoting of an id's `#` and `/`."""
        path, named, _ = self.path.partition("{")
        query = urlencode(visit.request.query_params)
        return path + (quote(visit.id, safe="") if named else "") + (query and f"?{query}")

    def _refusal(self, visit: Visit) -> str | None:
        if self.actors == "anyone":
            return None
        if not (visit.session and visit.session.sent(visit.form.get("csrf", ""))):
            return _EARLIER_SESSION
        person = visit.person
        if not {"viewer": True, "editor": person.may_change, "owner": person.role == "owner"}[self.actors]:
            needed = "an owner" if self.actors == "owner" else "an editor or an owner"
            return f"You are signed in as {person.name}, whose role is {person.role}. This takes {needed}."
        return None


def missing(visit: Visit) -> Response:
    return visit.error(404, "Not found", "There is no page at this address.")


def _from_elsewhere(visit: Visit) -> bool:
    """This also guards the sign-in form, which has no session yet. Over plain HTTP, browsers send only Origin."""
    headers = visit.request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    ours = (headers.get("host"), urlsplit(visit.services.config.public_url or "").netloc or None)
    return "origin" in headers and headers["origin"].partition("://")[2] not in ours
