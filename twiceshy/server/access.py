"""Who a token belongs to."""

import getpass
import secrets
from collections import Counter

from twiceshy.desk import Desk
from twiceshy_core.intake.settings import secret
from twiceshy_core.users import Person

_SHORTEST = 16


class Access:
    def __init__(self, desk: Desk) -> None:
        users = desk.workspace.config.users
        given = {name: secret(user.token_env) for name, user in users.items() if user.token_env}
        shared = {token for token, holders in Counter(given.values()).items() if holders > 1}
        self.tokens = {
            token: Person(name=name, role=users[name].role)
            for name, token in given.items()
            if token and token not in shared
        }
        self.problems: list[str] = []
        for name, token in given.items():
            if token not in self.tokens:
                fault = "holds another user's token too" if token else "is not set"
                self.problems.append(f"{users[name].token_env} {fault}, so it lets nobody in as {name}.")
            elif len(token) < _SHORTEST:
                self.problems.append(f"{users[name].token_env} could be guessed. Use `openssl rand -hex 32`.")
        self.first_token = secrets.token_urlsafe() if desk.engine.embedded and not users else None
        """On a fresh embedded install, it lets in whoever started the server, until that stops."""
        if self.first_token:
            self.tokens[self.first_token] = Person(name=getpass.getuser(), role="owner")

    def identify(self, token: str) -> Person | None:
        given = token.strip().encode(errors="replace")
        return next((who for known, who in self.tokens.items() if secrets.compare_digest(known.encode(), given)), None)
