"""Reads a request's secret from the worker's environment, at the last moment."""

import os
from base64 import b64encode

from twiceshy_core.auth import Auth
from twiceshy_core.redaction import MARK


def problem(auth: Auth | None) -> str | None:
    """Why this worker cannot sign in."""
    if not auth:
        return None
    if not (secret := _secret(auth)):
        return f"the variable {auth.variable} is not set; set it for the worker, restart the worker and resume"
    if not secret.isprintable():
        return f"the variable {auth.variable} holds a control character; mend it, restart the worker and resume"
    return None


def headers(auth: Auth | None) -> dict[bytes, bytes]:
    if not auth:
        return {}
    scheme = "" if auth.header else "Basic " if auth.user else "Bearer "
    return {(auth.header or "Authorization").encode(): (scheme + _as_sent(auth)).encode()}


def conceal(text: str, auth: Auth | None) -> str:
    """A server may echo what it was sent. The redactor knows neither its base64 nor a short secret."""
    return text.replace(_as_sent(auth), MARK).replace(_secret(auth), MARK) if auth and not problem(auth) else text


def _secret(auth: Auth) -> str:
    return os.environ.get(auth.variable, "").strip()


def _as_sent(auth: Auth) -> str:
    return b64encode(f"{auth.user}:{_secret(auth)}".encode()).decode() if auth.user else _secret(auth)
