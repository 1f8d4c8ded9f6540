"""Rate limits. Strangers and known senders are counted apart, so that the first cannot lock out the second."""

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PROVE_THEIR_SENDER = ("/api/", "/webhooks/")
_WAIT = {"Retry-After": "60"}


class RateLimit:
    def __init__(self, per_minute: int, of: str) -> None:
        self._rate = RateLimitItemPerMinute(per_minute)
        self._counts = FixedWindowRateLimiter(MemoryStorage())
        self._why = f"past the limit of {per_minute} {of} a minute; try again in a minute"

    def spend(self, *sender: str) -> None:
        if not self._counts.hit(self._rate, *sender):
            raise HTTPException(429, self._why, _WAIT)

    def refusal(self, *sender: str) -> JSONResponse | None:
        """`spend`, for use outside a route."""
        return None if self._counts.hit(self._rate, *sender) else JSONResponse({"detail": self._why}, 429, _WAIT)


class AddressLimits:
    """Limits each address. A route that checks a signature or token always gets to, and only its refusals count."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests = RateLimit(1200, "requests")
        self._strangers = RateLimit(60, "unauthenticated requests")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        address = scope["client"][0] if scope.get("client") else ""
        refusal = None

        async def send_unless_refused(message: Message) -> None:
            nonlocal refusal
            if message["type"] == "http.response.start" and message["status"] == 401:
                refusal = self._strangers.refusal(address)
            if not refusal:
                await send(message)

        if not scope["path"].startswith(_PROVE_THEIR_SENDER):
            refusal = self._requests.refusal(address, "probe" if scope["path"] == "/healthz" else "page")
        if not refusal:
            await self._app(scope, receive, send_unless_refused)
        if refusal:
            await refusal(scope, receive, send)
