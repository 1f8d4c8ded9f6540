"""A playbook's flag service."""

from collections.abc import Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from twiceshy_core.config.auth import Auth, HeaderName, Variable
from twiceshy_core.config.fields import ANY_CASE, Command, Limit, Text
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.steps import Placement

Provider = Literal["http", "unleash", "ofrep", "command"]
_COMMANDS = ("read", "enable", "disable")
_FIELDS: dict[Provider, tuple[set[str], set[str]]] = {  # those that it needs, and those that it may have
    "http": ({"url"}, {"may_set"}),
    "unleash": ({"url", "token_env"}, {"may_set", "project", "environment"}),
    "ofrep": ({"url"}, {"token_env", "header", "context"}),
    "command": ({"read"}, {"may_set", "enable", "disable"}),
}


def _is_http(provider: object) -> object:
    if provider != "http":
        raise ValueError("can only be `http`; for the others write `use: unleash`, `use: ofrep` or `use: command`")
    return provider


class Flags(Placement):
    provider: Annotated[Literal["http"], BeforeValidator(_is_http)] = Field(default="http", exclude=True)
    """The same as `use: http`."""
    use: Annotated[Provider, ANY_CASE] = "http"
    url: str | None = None
    """The flag service. With `http`, `GET url` gives `{"key": true}`, and `PUT url/key` takes `{"enabled": true}`."""
    may_set: tuple[str, ...] = ()
    """Patterns of the flags that twiceshy may set. It waits for someone else to set the rest."""
    timeout: Limit = timedelta(minutes=10)
    """How long to wait for them."""
    token_env: Variable | None = None
    """The variable that holds a token for Unleash's Admin API, or a bearer token for OFREP."""
    project: Text = "default"
    """Unleash's project."""
    environment: Text = "{environment}"
    """Unleash's environment."""
    header: HeaderName | None = None
    """OFREP: send the bare token in this header, such as X-API-Key."""
    context: dict[str, Text] = Field(default={})
    """OFREP's evaluation context. `targetingKey` is `twiceshy` unless it is given."""
    read: Command | None = None
    """Prints the state of `{flag}`: on, off, missing or archived."""
    enable: Command | None = None
    """Turns `{flag}` on."""
    disable: Command | None = None
    """Turns `{flag}` off."""

    @model_validator(mode="after")
    def _fits_its_provider(self) -> Self:
        given = self.model_dump(exclude_defaults=True, exclude={"use", "timeout", *Placement.model_fields}).keys()
        needed, optional = _FIELDS[self.use]
        if self.use != "http" and "provider" in self.model_fields_set:
            raise ValueError("give either `provider` or `use`")
        if self.use == "ofrep" and self.may_set:
            raise ValueError("OFREP can only read flags; leave out `may_set`, and twiceshy waits for them to be set")
        if stray := given - needed - optional:
            takers = " or ".join(f"`use: {name}`" for name, (a, b) in _FIELDS.items() if min(stray) in a | b)
            raise ValueError(f"`{min(stray)}` goes with {takers}, not with {self.use}")
        if lacking := needed - given:
            raise ValueError(f"{self.use} needs `{min(lacking)}`")
        if self.use != "http" and self.url and not self.url.lower().startswith(("http://", "https://", "{")):
            raise ValueError("`url` must start with http:// or https://")
        if self.header and not self.token_env:
            raise ValueError("`header` needs `token_env`")
        if self.use == "command" and len({bool(self.may_set), bool(self.enable), bool(self.disable)}) > 1:
            raise ValueError("to set flags, give all of `may_set`, `enable` and `disable`")
        if blind := [name for name, command in self.commands.items() if "flag" not in names_in(*command)]:
            raise ValueError(f"`{blind[0]}` must name the flag, as {{flag}}")
        return self

    @property
    def commands(self) -> dict[str, Command]:
        return {name: command for name in _COMMANDS if (command := getattr(self, name))}

    @property
    def auth(self) -> Auth | None:
        header = "Authorization" if self.use == "unleash" else self.header
        return Auth(token_env=self.token_env, header=header) if self.token_env else None

    @property
    def stands_apart(self) -> bool:
        """False where the deployed service may answer for its own flags, so that a release can bring new ones."""
        return self.use != "http" and "url" not in names_in(self.url or "")

    def sets(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self.may_set)

    def templates(self) -> Iterator[tuple[str, Command]]:
        if self.url:
            yield "flags.url", (self.url,)
        if self.use == "unleash":
            yield from (("flags.project", (self.project,)), ("flags.environment", (self.environment,)))
        yield from ((f"flags.context.{name}", (value,)) for name, value in self.context.items())
        for name, command in self.commands.items():  # only these know {flag}, so a common placeholder stands in
            yield f"flags.{name}", tuple(word.replace("{flag}", "{ticket}") for word in command)
