"""A user of the demo's real service, who notes whether each request was answered."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx

from twiceshy_core.runs.records import Trial

_PAUSE = 0.05  # seconds


@dataclass
class Visitor:
    _requests: list[tuple[datetime, bool]] = field(default_factory=list)

    @asynccontextmanager
    async def visiting(self, url: str) -> AsyncIterator[None]:
        async with httpx.AsyncClient(trust_env=False) as http:
            visits = asyncio.create_task(self._visit(http, url))
            try:
                yield
            finally:
                visits.cancel()

    def during(self, trials: Sequence[Trial]) -> list[bool]:
        spans = [(each.started_at, each.ended_at or datetime.now(UTC)) for each in trials]
        return [answered for at, answered in self._requests if any(start <= at <= end for start, end in spans)]

    async def _visit(self, http: httpx.AsyncClient, url: str) -> None:
        while True:
            at = datetime.now(UTC)
            answered = False
            with suppress(httpx.TransportError):
                answered = (await http.get(url)).is_success
            self._requests.append((at, answered))
            await asyncio.sleep(_PAUSE)
