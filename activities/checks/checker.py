"""Runs one smoke check."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta
from functools import reduce
from typing import NamedTuple

import httpx

from activities import credentials
from activities.commands import process
from twiceshy_core.config.auth import Auth
from twiceshy_core.config.fields import spoken
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probes import Probe, ProbeReply
from twiceshy_core.text.output import clean
from twiceshy_core.workspace import Workspace

_MAX_BODY = 1_000_000
_REDACTED = 50_000  # far more than is shown, so that no secret is cut in half there
_SHOWN = 4000


class Checked(NamedTuple):
    failure: Failure | None = None
    reply: ProbeReply | None = None
    """Not redacted."""
    is_stale: bool = False
    """Another revision answered."""


class Checker:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace) -> None:
        self._http = http
        self._workspace = workspace

    async def check(self, probe: Probe, timeout: timedelta) -> Checked:
        try:
            reply = await self._ask(probe, timeout.total_seconds())
        except TimeoutError:
            headline = f"{probe.label} got no answer within {spoken(timeout)}"
            return Checked(self._redacted(Failure(step=SMOKE, kind="timeout", headline=headline), probe))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            failure = Failure(step=SMOKE, headline=f"{probe.label} got no answer", output=_root_cause(error))
            return Checked(self._redacted(failure, probe))
        if not (judged := probe.judge(reply)):
            return Checked(reply=reply)
        return Checked(
            self._redacted(judged, probe), reply, judged.kind == "old_revision" or probe.lacks_revision(reply)
        )

    def redact(self, text: str, auths: Iterable[Auth | None]) -> str:
        return self._workspace.redact(reduce(credentials.conceal, auths, text))

    def _redacted(self, failure: Failure, probe: Probe) -> Failure:
        """A command's verdict is at the end of its output, and a page's at its start."""
        output = self.redact(failure.output if probe.argv else failure.output[:_REDACTED], [probe.auth])
        shown = output[-_SHOWN:] if probe.argv else output[:_SHOWN]
        return failure.but(output=shown, headline=self._workspace.redact(failure.headline))

    async def _ask(self, probe: Probe, seconds: float) -> ProbeReply:
        if probe.argv:
            ended = await process.run(probe.argv, self._workspace.folder, self._workspace.command_environment, seconds)
            if ended.code is None:
                raise TimeoutError
            return ProbeReply(ended.code, ended.stdout, output=ended.output)
        # A connection that is kept alive would sample one instance of the fleet, again and again.
        headers = httpx.Headers({"connection": "close"} | probe.headers, encoding="utf-8")
        headers.update(credentials.headers(probe.auth))
        request = self._http.stream(probe.method, probe.url or "", headers=headers, content=probe.body, timeout=None)
        async with asyncio.timeout(seconds), request as response:
            body = ""
            async for text in response.aiter_text():
                if len(body := body + text) > _MAX_BODY:
                    break
            return ProbeReply(response.status_code, clean(body), response.headers)


def _root_cause(error: BaseException) -> str:
    """httpx says only "All connection attempts failed"; the cause says why."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{type(error).__name__}: {error}"
