"""Who a token belongs to."""

import secrets

from twiceshy.services.connected import ConnectedServices
from twiceshy.services.whoami import operator
from twiceshy_core.config.users import Person, tokens


class Access:
    def __init__(self, services: ConnectedServices) -> None:
        users = services.config.users
        self.tokens = tokens(users)
        self.first_token = secrets.token_urlsafe() if services.engine.embedded and not users else None
        """On a fresh embedded install, it lets in whoever started the server, until that stops."""
        if self.first_token:
            self.tokens[self.first_token] = operator()

    def identify(self, token: str) -> Person | None:
        given = token.strip().encode(errors="replace")
        return next((who for known, who in self.tokens.items() if secrets.compare_digest(known.encode(), given)), None)
