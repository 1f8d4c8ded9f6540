"""Who a token belongs to."""

import secrets

from twiceshy.services.connected import ConnectedServices
from twiceshy.services.whoami import operator
from twiceshy_core.config.users import Person, tokens


class Access:
    def __init__(self, services: ConnectedServices) -> None:
        self._services = services
        self._first_token = secrets.token_urlsafe() if services.engine.embedded and not services.config.users else None

    @property
    def first_token(self) -> str | None:
        """On a fresh embedded install, it lets in whoever started the server, until that stops or has users."""
        return None if self._services.config.users else self._first_token

    @property
    def tokens(self) -> dict[str, Person]:
        return {token: operator()} if (token := self.first_token) else tokens(self._services.config.users)

    def identify(self, token: str) -> Person | None:
        given = token.strip().encode(errors="replace")
        return next((who for known, who in self.tokens.items() if secrets.compare_digest(known.encode(), given)), None)
