"""HTTP to a server. It guards the token, and sends a request again until it is answered.

It uses the standard library, because httpx alone would take a quarter of the time that `status` may take.
"""

import json
import os
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from ipaddress import ip_address
from typing import TypeVar
from urllib import request as urllib
from urllib.error import URLError
from urllib.parse import urlsplit

from twiceshy.api.operation import Failed
from twiceshy_core.model import InputError

_T = TypeVar("_T")
_MAX_BYTES = 1_000_000
_TIMEOUT = 90  # seconds; a decision may take 60
_AT_FIRST = 3  # seconds to keep trying a server that has not been reached yet
_PATIENCE = 600  # and one that has


class _Away(Exception):
    """It is worth sending the request again."""

    def __init__(self, why: object, *, may_have_arrived: bool) -> None:
        super().__init__(why)
        self.may_have_arrived = may_have_arrived


class Connection:
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._token = _token()
        self._is_reached = False
        # With only these handlers, no redirect is followed.
        self._opener = urllib.OpenerDirector()
        self._opener.add_handler(urllib.ProxyHandler({} if _is_loopback(_host(self.address)) else None))
        for handler in (urllib.HTTPHandler(), urllib.HTTPSHandler(), urllib.UnknownHandler()):
            self._opener.add_handler(handler)

    def send(self, method: str, path: str, body: bytes | None) -> bytes:
        return self._persist(method, path, body, HTTPResponse.read)

    def lines(self, method: str, path: str, body: bytes | None) -> Iterator[bytes]:
        """The lines cannot be asked for again once some have been used."""
        rest = b""
        with self._persist(method, path, body, lambda response: response) as response:
            try:
                while chunk := response.read1():  # unlike readline, it raises if the answer is cut short
                    *whole, rest = (rest + chunk).split(b"\n")
                    yield from whole
            except (OSError, HTTPException):
                raise Failed(f"{self.address} broke off, so the output is incomplete. Run it again.") from None

    def mismatch(self) -> str:
        return (
            f"{self.address} did not answer as this release of twiceshy expects. "
            "Check TWICESHY_SERVER, and install the release that the server runs."
        )

    def _persist(self, method: str, path: str, body: bytes | None, read: Callable[[HTTPResponse], _T]) -> _T:
        if len(body or b"") > _MAX_BYTES:
            raise InputError("The request is larger than the limit of 1 MB.")
        headers = {"Authorization": f"Bearer {self._token}", "User-Agent": "twiceshy", "Accept": "application/json"}
        if method != "GET":
            headers |= {"Content-Type": "application/json", "Idempotency-Key": os.urandom(16).hex()}
        since = None
        pause = 0.2
        may_have_arrived = False
        while True:
            try:
                return self._attempt(urllib.Request(self.address + path, body, headers, method=method), read)
            except _Away as away:
                may_have_arrived |= away.may_have_arrived and method != "GET"
                is_waited_for = self._is_reached or may_have_arrived
                if since is None and is_waited_for:
                    print(f"{self.address} is not answering ({away}). Trying again.", file=sys.stderr, flush=True)
                since = since or time.monotonic()
                if time.monotonic() - since > (_PATIENCE if is_waited_for else _AT_FIRST):
                    advice = "What it has begun goes on: see `twiceshy list`." if is_waited_for else ""
                    advice = advice or "Check TWICESHY_SERVER, and that `twiceshy serve` is up."
                    raise Failed(f"{self.address} did not answer ({away}). {advice}") from None
            time.sleep(pause)
            pause = min(pause * 2, 3)

    def _attempt(self, request: urllib.Request, read: Callable[[HTTPResponse], _T]) -> _T:
        try:
            response: HTTPResponse = self._opener.open(request, timeout=_TIMEOUT)
            if response.status // 100 == 2:
                answer = read(response)
                self._is_reached = True
                return answer
            raise self._refusal(request.get_method(), response, _detail(response.read()))
        except URLError as error:  # it was not sent whole
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                advice = "If your team has its own authority, name its certificate in SSL_CERT_FILE."
                raise Failed(f"{self.address} is not trusted: {error.reason.verify_message}. {advice}") from None
            raise _Away(getattr(error.reason, "strerror", None) or error.reason, may_have_arrived=False) from None
        except (OSError, HTTPException) as error:
            raise _Away(str(error)[:200] or type(error).__name__, may_have_arrived=True) from None

    def _refusal(self, method: str, response: HTTPResponse, detail: str | None) -> Exception:
        status = response.status
        if status // 100 == 3:
            to = response.headers.get("Location", "")[:200]
            return Failed(f"{self.address} redirects to {to!r}. The token is not sent on, so correct TWICESHY_SERVER.")
        if status == 401:
            return Failed(f"{self.address} refused the token in TWICESHY_TOKEN.")
        if status == 429:
            self._is_reached = True
            return _Away(detail or "too many requests", may_have_arrived=False)
        if not detail and (status in (502, 503, 504) or (status == 404 and self._is_reached)):  # a proxy, left alone
            return _Away(f"{status} {response.reason}", may_have_arrived=True)
        if status == 503 and "Retry-After" in response.headers and (self._is_reached or method != "GET"):
            return _Away(detail, may_have_arrived=True)
        if status in (404, 405) and detail in (None, "Not Found", "Method Not Allowed"):
            return Failed(self.mismatch())
        if status in (404, 413, 422):
            return InputError(detail or "The request is larger than the server's limit.")
        return Failed(detail or f"{self.address} answered {status} {response.reason}. Its log may say why.")


def _detail(body: bytes) -> str | None:
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(body)["detail"])
    return None


def _token() -> str:
    token = os.environ.get("TWICESHY_TOKEN", "").strip()
    if not token:
        raise Failed("TWICESHY_SERVER is set, but TWICESHY_TOKEN is not. Set it to your user's token.")
    if not (token.isascii() and token.isprintable()):
        raise Failed("TWICESHY_TOKEN holds a line break, or another character that no token has.")
    return token


def _host(address: str) -> str:
    """If the token may be sent there. The address is not repeated, since it may hold a password."""
    try:
        url = urlsplit(address)
        is_plain = address.isascii() and address.isprintable() and not set(address) & set(" ?#@") and url.port != 0
        (url.hostname or "").encode("idna")  # as the resolver will
    except ValueError:
        is_plain = False
    if not (is_plain and url.scheme in ("http", "https") and url.hostname):
        raise InputError("TWICESHY_SERVER: write an address such as https://deploys.example.com, with no user or query")
    is_allowed = os.environ.get("TWICESHY_ALLOW_HTTP", "").strip().lower() in ("1", "true", "yes")
    if url.scheme == "http" and not (_is_loopback(url.hostname) or is_allowed):
        raise InputError(
            f"TWICESHY_SERVER: plain HTTP would show your token to the network on its way to {url.hostname}. "
            "Use https, or set TWICESHY_ALLOW_HTTP=1 if you trust that network."
        )
    return url.hostname


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
