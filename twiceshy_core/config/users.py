"""The people who may use the API, the pages and Slack's buttons."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator

from twiceshy_core.config.auth import secret
from twiceshy_core.config.fields import ANY_CASE, Identifier, Name, Section
from twiceshy_core.model import Model

_Role = Annotated[Literal["owner", "editor", "viewer"], ANY_CASE]
Account = Literal["slack", "github", "jira"]
_SHORTEST_TOKEN = 16


class User(Section):
    role: _Role = "viewer"
    """A viewer changes nothing. An editor files tickets and decides. An owner also changes settings."""
    token_env: Identifier | None = None
    """The environment variable that holds their token, for the API and the pages."""
    slack: str | None = None
    """Their member id in Slack."""
    github: str | None = None
    """Their login on GitHub or Gitea."""
    jira: str | None = None
    """Their account id in Jira."""


class Person(Model):
    name: str
    role: _Role
    is_claimed: bool = False
    """Nothing has verified who they are."""

    @property
    def may_change(self) -> bool:
        return self.role != "viewer"


def known_as(users: Mapping[str, User], service: Account, account: str) -> Person | None:
    mine = (name for name, user in users.items() if account and _fold(getattr(user, service)) == _fold(account))
    return next((Person(name=name, role=users[name].role) for name in mine), None)


def name_of(users: Mapping[str, User], account: str) -> str:
    """A run keeps an account's own name if the account was no user's when it filed the ticket."""
    people = (known_as(users, service, account) for service in get_args(Account))
    return next((person.name for person in people if person), account)


def tokens(users: Mapping[str, User]) -> dict[str, Person]:
    """Whom each token lets in. One that several users hold lets in none of them."""
    given = {name: secret(user.token_env) for name, user in users.items()}
    holders = Counter(given.values())
    return {token: Person(name=n, role=users[n].role) for n, token in given.items() if token and holders[token] == 1}


def token_problems(users: Mapping[str, User]) -> Iterator[str]:
    working = tokens(users)
    for name, user in users.items():
        if user.token_env and (token := secret(user.token_env)) not in working:
            fault = "holds another user's token too" if token else "is not set"
            yield f"{user.token_env} {fault}, so it lets nobody in as {name}."
        elif user.token_env and len(token) < _SHORTEST_TOKEN:
            yield f"{user.token_env} could be guessed. Use `openssl rand -hex 32`."


def _fold(text: str | None) -> str:
    return (text or "").strip().casefold()


def _distinct(users: dict[str, User]) -> dict[str, User]:
    for field in ("token_env", *get_args(Account)):
        values = {name: _fold(value) for name, user in users.items() if (value := getattr(user, field))}
        if sharing := [name for name, value in values.items() if list(values.values()).count(value) > 1]:
            raise ValueError(f"{' and '.join(sharing)} have the same {field}, so they could not be told apart")
    return users


Users = Annotated[dict[Name, User], AfterValidator(_distinct)]
