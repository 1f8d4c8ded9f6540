"""Where a command's requests go: to the server at TWICESHY_SERVER, or else to the services in this process."""

import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from twiceshy.api.operation import Request

if TYPE_CHECKING:
    from twiceshy.cli.progress import Progress

R = TypeVar("R")


class Session(ABC):
    """Several requests over one connection to Temporal."""

    is_embedded = False
    """Whether the Temporal UI goes away with the last worker."""

    @abstractmethod
    async def call(self, request: Request[R]) -> R: ...

    def working(self) -> AbstractAsyncContextManager[object]:
        """Be the worker meanwhile, if there is no other. A server has its own."""
        return nullcontext()

    async def finish(self, progress: "Progress", mine: Sequence[str] = ()) -> bool:
        """Whether this was the last worker. If so, it has carried on the runs that would have been left without one."""
        return False


class Backend(ABC):
    private_home: Path | None = None
    """The home, if its store is one that no other machine sees."""

    @abstractmethod
    def call(self, request: Request[R]) -> R:
        """The operation's answer. `InputError` and `Failed` say why there is none."""

    @abstractmethod
    def every(self, request: Request[list[R]], most: int | None = None) -> list[R]:
        """All the pages of an operation that takes `limit` and `offset`."""

    @abstractmethod
    def in_session(self, body: Callable[[Session], Awaitable[R]], offline: Callable[..., R] | None = None) -> R:
        """`offline` is given a `Call`, and runs instead if this process cannot reach Temporal."""

    def catch_up(self) -> None:
        """Do what operations have left in `Call.later`. A server has done that by itself."""
        return


def open_backend(config: Path, *, forgiving: bool = False) -> Backend:
    """`forgiving`: if the config no longer loads, go on with the last one that was used."""
    if address := os.environ.get("TWICESHY_SERVER", "").strip():
        from twiceshy.cli.remote import Remote

        return Remote(address)
    from twiceshy.cli.local import Local

    return Local(config, forgiving=forgiving)
