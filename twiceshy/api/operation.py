"""Declares an operation once. It is then a route of the API, and the command line can call it here or on a server."""

import inspect
import re
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, create_model

from twiceshy_core.model import InputError

if TYPE_CHECKING:
    from datetime import datetime

    from twiceshy.services.connected import ConnectedServices
    from twiceshy.services.local import Services
    from twiceshy_core.config.users import Person

P = ParamSpec("P")
R = TypeVar("R")
Role = Literal["viewer", "editor", "owner"]
PAGE = 200
Limit = Annotated[int, Field(ge=1, le=PAGE, description="The most to return. Fewer means that there are no more.")]
Offset = Annotated[int, Field(ge=0, le=1_000_000_000, description="How many to skip.")]


class Failed(Exception):
    """The request could not be carried out, though its input may be good. That is a 409, and exit code 1."""


class NotFound(InputError):
    """The path names something that does not exist, or names no one thing."""


@contextmanager
def looking_up() -> Iterator[None]:
    """Put it around the search for what the path names, so that a miss is a 404."""
    try:
        yield
    except InputError as error:
        raise NotFound(str(error)) from None


@dataclass
class Call:
    """What a plain operation is given. It needs only the store, so it works while Temporal is down."""

    services: "Services"
    by: "Person"
    """The token's user on a server, and otherwise whoever is typing."""
    is_remote: bool = False
    key: str | None = None
    """The same each time that a client sends this request."""
    begun_at: "datetime | None" = None
    """When an earlier sending began, if the server stopped before it had answered."""
    later: list[Callable[["ConnectedServices"], Awaitable[object]]] = field(default_factory=list)
    """What to tell Temporal afterwards. The change stands even if Temporal cannot be told."""


class ConnectedCall(Call):
    """What an `async` operation is given. It has Temporal too."""

    services: "ConnectedServices"


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    role: Role
    stable: bool
    repeatable: bool
    needs_worker: bool

    @property
    def names(self) -> list[str]:
        """The arguments that are in the path. The others are in the query or the body."""
        return re.findall(r"\{(\w+)", self.path)

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    @overload
    def __call__(self, run: Callable[Concatenate[ConnectedCall, P], Coroutine[Any, Any, R]]) -> "Operation[P, R]": ...
    @overload
    def __call__(self, run: Callable[Concatenate[Call, P], R]) -> "Operation[P, R]": ...
    def __call__(self, run: Callable[..., Any]) -> "Operation[..., Any]":
        return Operation(self, run)


def operation(
    request: str, role: Role, *, stable: bool = False, repeatable: bool = False, needs_worker: bool = True
) -> Route:
    """`request` is a method and a path below /api, such as "GET /lessons/{id}".

    `stable` promises that later releases only add to its JSON. `repeatable` says that it does no harm to run it again
    when a server stopped in the middle of it. An `async` operation that does not wait for a workflow has no
    `needs_worker`, so that the command line does not start one for it.
    """
    method, path = request.split()
    return Route(method, f"/api{path}", role, stable, repeatable, needs_worker)


@dataclass
class Operation(Generic[P, R]):
    route: Route
    run: Callable[..., Any]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> "Request[R]":
        """It does nothing yet. Hand the request to a backend."""
        given = list(self._signature.bind(None, *args, **kwargs).arguments.items())
        return Request(self, dict(given[1:]))

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def needs_temporal(self) -> bool:
        return inspect.iscoroutinefunction(self.run)

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in list(self._signature.parameters.values())[1:]
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @property
    def streams(self) -> bool:
        """An iterator is sent as JSON Lines."""
        return get_origin(self._signature.return_annotation) is Iterator

    @property
    def media_type(self) -> str:
        return "application/jsonl" if self.streams else "application/json"

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        """Of the answer, or of one line of it."""
        returned = self._signature.return_annotation
        return TypeAdapter(get_args(returned)[0] if self.streams else returned)

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.run)


@dataclass(frozen=True)
class Request(Generic[R]):
    """An operation with its arguments, whose answer will be an `R`."""

    operation: Operation[..., R]
    arguments: dict[str, Any]

    def run(self, call: Call) -> Any:
        return self.operation.run(call, **self.arguments)
