"""Who a token belongs to."""

import getpass
import os
import secrets

from twiceshy.desk import Desk
from twiceshy_core.users import Person


class Access:
    def __init__(self, desk: Desk) -> None:
        users = desk.workspace.config.users
        self.tokens = {
            token: Person(name=name, role=user.role)
            for name, user in users.items()
            if user.token_env and (token := os.environ.get(user.token_env, "").strip())
        }
        self.first_token = secrets.token_urlsafe() if desk.engine.embedded and not users else None
        """On a fresh embedded install, it lets in whoever started the server, until that stops."""
        if self.first_token:
            self.tokens[self.first_token] = Person(name=getpass.getuser(), role="owner")

    def identify(self, token: str) -> Person | None:
        given = token.strip().encode(errors="replace")
        return next((who for known, who in self.tokens.items() if secrets.compare_digest(known.encode(), given)), None)
