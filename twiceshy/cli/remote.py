"""Runs operations on a server, as the token's user."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any, cast
from urllib.parse import quote, urlencode

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from twiceshy.api.operation import PAGE, Failed, Request
from twiceshy.cli.backend import Backend, R, Session
from twiceshy.cli.connection import Connection
from twiceshy_core.model import InputError
from twiceshy_core.text.quoting import quoted


class Remote(Backend):
    def __init__(self, address: str) -> None:
        self._connection = Connection(address)

    def call(self, request: Request[R]) -> R:
        operation = request.operation
        method = operation.route.method
        path, body = _encoded(request)
        if operation.streams:
            return cast(R, (self._read(request, line) for line in self._connection.lines(method, path, body)))
        return cast(R, self._read(request, self._connection.send(method, path, body)))

    def every(self, request: Request[list[R]], most: int | None = None) -> list[R]:
        found: list[R] = []
        while limit := PAGE if most is None else min(PAGE, most - len(found)):
            page = self.call(Request(request.operation, request.arguments | {"limit": limit, "offset": len(found)}))
            found += page
            if len(page) < limit:
                break
        return found

    def in_session(self, body: Callable[[Session], Awaitable[R]], offline: Callable[..., R] | None = None) -> R:
        import asyncio  # slow to import

        # asyncio.run would hold Ctrl-C back until the body yields, which one that blocks never does.
        with closing(asyncio.new_event_loop()) as loop:
            try:
                return loop.run_until_complete(body(_Session(self)))
            except KeyboardInterrupt:
                raise Failed("Stopped waiting. What the server has begun goes on: see `twiceshy list`.") from None

    def _read(self, request: Request[R], answer: bytes) -> Any:
        try:
            return request.operation.result.validate_json(answer)
        except ValidationError:
            raise Failed(self._connection.mismatch()) from None


class _Session(Session):
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    async def call(self, request: Request[R]) -> R:
        return self._remote.call(request)


def _encoded(request: Request[R]) -> tuple[str, bytes | None]:
    route = request.operation.route
    try:
        values = to_jsonable_python(request.arguments)
        json.dumps(values, ensure_ascii=False).encode()
    except ValueError:
        raise InputError("An argument is not UTF-8 text.") from None
    for name in route.names:
        if not str(values[name]).strip():
            raise InputError(f"{name}: is empty")
        if "/" in str(values[name]) and f"{{{name}}}" in route.path:
            raise InputError(f"unknown {name} {quoted(values[name])}")
    path = re.sub(r"\{(\w+)[^}]*\}", lambda name: quote(str(values.pop(name[1])), safe=""), route.path)
    if route.has_body:
        return path, json.dumps(values, ensure_ascii=False).encode()
    query = urlencode({name: value for name, value in values.items() if value is not None}, doseq=True)
    return f"{path}?{query}" if query else path, None
