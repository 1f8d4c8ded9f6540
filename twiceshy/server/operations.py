"""Serves each operation in `twiceshy.api` as a route."""

import asyncio
import logging
from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from itertools import islice
from pkgutil import iter_modules
from typing import Any, get_args, get_origin

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from temporalio.service import RPCError

from twiceshy import api
from twiceshy.api.operation import ConnectedCall, Operation
from twiceshy.engine.binary import EngineError
from twiceshy.server.access import Access
from twiceshy.server.repeats import once
from twiceshy.services.connected import ConnectedServices
from twiceshy_core.config import documents
from twiceshy_core.model import InputError

_log = logging.getLogger(__name__)


@cache
def declared() -> list[Operation[..., Any]]:
    """Longer paths come first, since an id may hold slashes and would swallow what follows it."""
    modules = [import_module(f"{api.__name__}.{each.name}") for each in iter_modules(api.__path__)]
    found = {id(each): each for module in modules for each in vars(module).values() if isinstance(each, Operation)}
    return sorted(found.values(), key=lambda each: (-each.route.path.count("/"), len(each.route.names)))


def add_to(app: FastAPI, services: ConnectedServices, access: Access) -> None:
    async def answer(operation: Operation[..., Any], request: Request) -> Response:
        call = ConnectedCall(services, access.admit(request, operation.route.role), is_remote=True)
        arguments = dict(documents.validated(await _given(operation, request), operation.arguments))
        if operation.streams:
            lines = await asyncio.to_thread(operation.run, call, **arguments)
            return StreamingResponse(_batches(operation, lines), media_type=operation.media_type)
        return await once(
            request, call, partial(_run, operation, call, arguments), repeatable=operation.route.repeatable
        )

    for each in declared():
        app.router.add_route(each.route.path, partial(answer, each), [each.route.method], include_in_schema=False)


async def _given(operation: Operation[..., Any], request: Request) -> dict[str, Any]:
    given: Any = {}
    if any("\0" in each for each in (request.scope["path"], *request.query_params.values())):
        raise InputError("the address holds a null character")  # PostgreSQL would refuse it, which reads as an outage
    if not operation.route.has_body:
        query = request.query_params
        lists = {name for name, each in operation.arguments.model_fields.items() if _is_list(each.annotation)}
        given = {name: query.getlist(name) if name in lists else query[name] for name in query}
    elif request.query_params:
        raise InputError("send the arguments as a JSON object in the body, and not in the query")
    elif body := await request.body():
        try:
            given = documents.values(body.decode("utf-8-sig"), is_json=True)  # 1.10 stays a revision, not 1.1
        except UnicodeDecodeError:
            raise InputError("the body is not UTF-8 text") from None
    if not isinstance(given, dict):
        raise InputError("the body must be a JSON object")
    return given | request.path_params


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) in (list, tuple) or any(map(_is_list, get_args(annotation)))


async def _run(operation: Operation[..., Any], call: ConnectedCall, arguments: dict[str, Any]) -> Response:
    run = partial(operation.run, call, **arguments)
    result = await (run() if operation.needs_temporal else asyncio.to_thread(run))
    for tell in call.later:
        try:
            await tell(call.services)
        except (EngineError, RPCError) as error:
            _log.warning("Temporal was not told of %s: %s", operation.route.path, error)
    return Response(operation.result.dump_json(result), media_type=operation.media_type)


def _batches(operation: Operation[..., Any], lines: Iterator[object]) -> Iterator[bytes]:
    """Each batch costs a trip to another thread."""
    while batch := list(islice(lines, 500)):
        yield b"".join(operation.result.dump_json(line) + b"\n" for line in batch)
