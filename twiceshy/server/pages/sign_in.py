"""Signing in with a token, and out."""

import re

from fastapi import Response

from twiceshy.server.pages import sessions
from twiceshy.server.pages.visit import Visit


def show(visit: Visit) -> Response:
    if not (token := visit.asked("token")):
        return visit.redirect(_destination(visit)) if visit.session else visit.render("sign_in")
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
    visit.set_cookie(response, sessions.COOKIE, sessions.begin(token), sessions.LIFETIME)
    return response


def _refuse(visit: Visit, problem: str) -> Response:
    visit.problem = problem
    response = visit.render("sign_in")
    response.status_code = 401
    return response


def _destination(visit: Visit) -> str:
    """A letter or `?` after the slash rules out `//host` and `/\\host`, which lead to other sites."""
    wanted = visit.asked("next")
    return visit.link(wanted if re.fullmatch(r"/[a-z?][!-~]*", wanted) else "/")
