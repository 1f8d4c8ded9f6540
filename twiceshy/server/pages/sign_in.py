"""Signing in with a token, and out."""

import re

from fastapi import Response

from twiceshy.server.pages import sessions
from twiceshy.server.pages.visit import Visit


def ask(visit: Visit, wanted: str) -> Response:
    """For a visitor with no session. What they had typed into a form goes through the sign-in with them."""
    if "action" not in visit.form:
        return visit.redirect(visit.link("/sign-in", next=wanted))
    return _refuse(visit, "Your session has ended, so nothing was changed. Sign in to get your form back.", wanted)


def show(visit: Visit) -> Response:
    if not (token := visit.asked("token")):
        return visit.redirect(_destination(visit)) if visit.session else _form(visit)
    # Addresses end up in logs and histories, so only the token that dies with the server works in one.
    if visit.access.first_token and visit.access.identify(token):
        return _admit(visit, token)
    return _refuse(visit, "That link no longer works. A link lasts only as long as the server that printed it.")


async def enter(visit: Visit) -> Response:
    token = visit.form.get("token", "")
    return _admit(visit, token) if visit.access.identify(token) else _refuse(visit, "That token is not known here.")


def home(visit: Visit) -> Response:
    return visit.redirect(visit.link("/"))


async def leave(visit: Visit) -> Response:
    response = visit.redirect(visit.link("/sign-in"), "You are signed out.")
    visit.set_cookie(response, sessions.COOKIE, "", 0)
    return response


def _admit(visit: Visit, token: str) -> Response:
    response = visit.redirect(_destination(visit))
    if "action" in visit.form:
        response.status_code = 307  # the browser sends the form on. It has no CSRF token, so it is shown and not obeyed
    visit.set_cookie(response, sessions.COOKIE, sessions.begin(token), sessions.LIFETIME)
    return response


def _form(visit: Visit, wanted: str = "") -> Response:
    carried = {name: text for name, text in visit.form.items() if name not in ("token", "username", "csrf")}
    return visit.render("sign_in", wanted=wanted or visit.asked("next"), carried=carried)


def _refuse(visit: Visit, problem: str, wanted: str = "") -> Response:
    visit.problem = problem
    response = _form(visit, wanted)
    response.status_code = 401
    return response


def _destination(visit: Visit) -> str:
    """A letter or `?` after the slash rules out `//host` and `/\\host`, which lead to other sites."""
    wanted = visit.asked("next")
    return visit.link(wanted if re.fullmatch(r"/[a-z?][!-~]*", wanted) else "/")
