"""Reads a request's secret from the worker's environment, at the last moment."""

from base64 import b64encode

from twiceshy_core.config.auth import Auth, secret
from twiceshy_core.text.redaction import MARK


def problem(auth: Auth | None) -> str | None:
    """Why this worker cannot sign in."""
    if not auth:
        return None
    if not (value := secret(auth.variable)):
        return f"the variable {auth.variable} is not set; set it for the worker, restart the worker and resume"
    if not value.isprintable():
        return f"the variable {auth.variable} holds a control character; mend it, restart the worker and resume"
    return None


def headers(auth: Auth | None) -> dict[bytes, bytes]:
    if not auth:
        return {}
    scheme = "" if auth.header else "Basic " if auth.user else "Bearer "
    return {(auth.header or "Authorization").encode(): (scheme + _as_sent(auth)).encode()}


def conceal(text: str, auth: Auth | None) -> str:
    """A server may echo what it was sent. The redactor does not know a short secret."""
    if not auth or problem(auth):
        return text
    return text.replace(_as_sent(auth), MARK).replace(secret(auth.variable), MARK)


def _as_sent(auth: Auth) -> str:
    value = secret(auth.variable)
    return b64encode(f"{auth.user}:{value}".encode()).decode() if auth.user else value
