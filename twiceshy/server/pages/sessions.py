"""A session lives in a cookie that is signed with its user's token.

So the cookie holds no token, any replica can check it, and changing or removing the token ends it.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from itsdangerous import BadData, URLSafeTimedSerializer

from twiceshy.server.access import Access
from twiceshy_core.config.users import Person

COOKIE = "twiceshy_session"
LIFETIME = 7 * 24 * 3600


@dataclass(frozen=True)
class SignIn:
    person: Person
    csrf: str
    """Every form sends it back, which another site's form cannot do."""

    def sent(self, csrf: str) -> bool:
        return secrets.compare_digest(self.csrf.encode(), csrf.encode(errors="replace"))


def begin(token: str) -> str:
    return _signer(token.strip()).dumps(secrets.token_urlsafe())


def resume(cookie: str, access: Access) -> SignIn | None:
    for token, person in access.tokens.items():
        with suppress(BadData):
            return SignIn(person, _signer(token).loads(cookie, max_age=LIFETIME))
    return None


def _signer(token: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(token, salt=COOKIE, signer_kwargs={"digest_method": sha256})
