"""A request that is sent again with the same `Idempotency-Key` gets the first answer, and is not done again."""

import asyncio
from collections.abc import Awaitable, Callable
from hashlib import sha256

from fastapi import HTTPException, Request, Response

from twiceshy.api.operation import ConnectedCall, Failed
from twiceshy_core.model import InputError

_Work = Callable[[], Awaitable[Response]]
_under_way: dict[tuple[str, str], asyncio.Task[Response]] = {}


async def once(request: Request, call: ConnectedCall, work: _Work, *, repeatable: bool) -> Response:
    """`repeatable`: if a server stopped in the middle of it, `work` can go on by what `call` says of that."""
    given = request.headers.get("Idempotency-Key", "").strip()
    if request.method == "GET" or not given:
        return await work()
    key = call.key = _digest(call.by.name, given)
    digest = _digest(request.method, request.scope["path"], request.scope["query_string"], await request.body())
    if not (task := _under_way.get((key, digest))):
        task = _under_way[key, digest] = asyncio.create_task(_unless_done(call, key, digest, work, repeatable))
        task.add_done_callback(lambda _: _under_way.pop((key, digest)))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        raise HTTPException(503, "the server is stopping; send the request again", {"Retry-After": "3"}) from None


async def _unless_done(call: ConnectedCall, key: str, digest: str, work: _Work, repeatable: bool) -> Response:
    requests = call.services.requests
    if earlier := await asyncio.to_thread(requests.begin, key, digest):
        if earlier.digest != digest:
            raise InputError("Idempotency-Key: was used for another request; make a new one for each")
        if earlier.status:
            return Response(earlier.answer, earlier.status, media_type="application/json")
        if not repeatable:
            raise Failed("The server began this, and stopped before it had answered. Look whether it was done.")
        call.begun_at = earlier.at
    try:
        response = await work()
    except (InputError, Failed):
        if not earlier:  # a refusal changes nothing
            await asyncio.to_thread(requests.forget, key)
        raise
    await asyncio.to_thread(requests.answer, key, digest, response.status_code, bytes(response.body).decode())
    return response


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
