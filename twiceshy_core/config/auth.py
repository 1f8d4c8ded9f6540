"""How a request signs in. Only the name of the secret's variable is ever stored."""

import os
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from twiceshy_core.config.fields import Section, Text, shaped


def _is_a_name(text: str) -> str:
    """The message leaves the text out, since it may be the secret itself."""
    if not (text.strip().isidentifier() and text.isascii()):
        raise ValueError("give the name of an environment variable, such as API_TOKEN, with no $, and never its value")
    return text.strip()


Variable = Annotated[str, AfterValidator(_is_a_name)]
HeaderName = Annotated[str, shaped(r"[A-Za-z0-9_.-]{1,100}", "write a header's name, such as X-Api-Key")]


class Auth(Section):
    token_env: Variable | None = None
    """The variable that holds a bearer token."""
    header: HeaderName | None = None
    """With `token_env`: send the bare token in this header instead."""
    user: Annotated[Text, shaped(r"[^:\n]+", "a user's name has no colon")] | None = None
    """For basic auth, with `password_env`."""
    password_env: Variable | None = None

    @model_validator(mode="after")
    def _is_one_scheme(self) -> Self:
        given = {name for name, value in self if value}
        if given not in ({"token_env"}, {"token_env", "header"}, {"user", "password_env"}):
            raise ValueError("give `token_env` (and perhaps `header`), or `user` and `password_env`")
        return self

    @property
    def variable(self) -> str:
        return self.token_env or self.password_env or ""


def secret(variable: str | None) -> str:
    """Empty if no variable is named, or it is not set."""
    return os.environ.get(variable, "").strip() if variable else ""
