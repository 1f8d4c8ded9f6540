"""One request for a page: who asks, what they sent, and the ways to answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from twiceshy.server.access import Access
from twiceshy.server.pages import sessions
from twiceshy.server.pages.rendering import TEMPLATES
from twiceshy.services.connected import ConnectedServices
from twiceshy_core.config.users import Person
from twiceshy_core.model import named

T = TypeVar("T")
PAGE_SIZE = 25
_NOTICE = "twiceshy_notice"


@dataclass(frozen=True)
class Paged(Generic[T]):
    items: Sequence[T]
    number: int
    more: bool


def root(services: ConnectedServices) -> str:
    """The path under which a proxy shows the pages, if any."""
    return urlsplit(services.config.public_url or "").path.rstrip("/")


@dataclass
class Visit:
    request: Request
    services: ConnectedServices
    access: Access
    session: sessions.SignIn | None
    form: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    """Why the form was not accepted. Its page is shown again, with what was typed."""

    @property
    def person(self) -> Person:
        assert self.session
        return self.session.person

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    @property
    def note(self) -> str:
        return self.form.get("note", "")

    def action(self, *offered: str) -> str:
        """The button that was pressed."""
        return named("action", self.form.get("action", ""), offered)

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").replace("\0", "").strip()

    def paged(self, fetch: Callable[[int, int], Sequence[T]]) -> Paged[T]:
        """`fetch` takes a limit and an offset."""
        asked = self.asked("page")
        number = max(1, int(asked)) if asked.isdecimal() and len(asked) < 8 else 1
        items = fetch(PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
        return Paged(items[:PAGE_SIZE], number, more=len(items) > PAGE_SIZE)

    def link(self, path: str, id: object = None, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        item = "" if id is None else f"/{quote(str(id), safe='')}"
        return root(self.services) + path + item + (given and f"?{given}")

    def render(self, template: str, **context: object) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE, ""))
        html = TEMPLATES.get_template(f"{template}.html").render(context, visit=self, link=self.link, notice=notice)
        response = HTMLResponse(html.encode(errors="replace"))
        if notice:
            self.set_cookie(response, _NOTICE, "", 0)
        return response

    def error(self, status: int, title: str, advice: str) -> Response:
        response = self.render("error", title=title, advice=advice)
        response.status_code = status
        return response

    def redirect(self, link: str, notice: str = "") -> Response:
        response = RedirectResponse(link, 303)
        if notice:
            self.set_cookie(response, _NOTICE, quote(notice[:300], safe=""), 60)
        return response

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Behind a proxy, only the browser's Origin tells that it uses HTTPS. Lax lets a link from Slack find a session.
        secure = self.request.headers.get("origin", self.request.url.scheme).startswith("https")
        response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
