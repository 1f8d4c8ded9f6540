"""Who a token belongs to."""

import secrets

from fastapi import HTTPException, Request

from twiceshy.api.operation import Role
from twiceshy.server.rate_limits import RateLimit
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.whoami import operator
from twiceshy_core.config.users import Person, tokens


class Access:
    def __init__(self, services: ConnectedServices) -> None:
        self._services = services
        self._rate_limit = RateLimit(600, "requests")
        self._first_token = secrets.token_urlsafe() if services.engine.embedded and not services.config.users else None

    @property
    def first_token(self) -> str | None:
        """On a fresh embedded install, it lets in whoever started the server, until that stops or has users."""
        return None if self._services.config.users else self._first_token

    @property
    def tokens(self) -> dict[str, Person]:
        return {token: operator()} if (token := self.first_token) else tokens(self._services.config.users)

    def admit(self, request: Request, role: Role) -> Person:
        """The sender of a request to the API, if they have at least this role."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if not (person := self.identify(token) if scheme.lower() == "bearer" else None):
            raise HTTPException(
                401, "send a user's token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
            )
        self._rate_limit.spend(person.name)
        if not person.may_change and role != "viewer":
            raise HTTPException(403, f"{person.name} is a viewer, and may change nothing")
        if person.role != "owner" and role == "owner":
            raise HTTPException(403, f"{person.name} is not an owner, and only owners may do this")
        return person

    def identify(self, token: str) -> Person | None:
        given = token.strip().encode(errors="replace")
        return next((who for known, who in self.tokens.items() if secrets.compare_digest(known.encode(), given)), None)
