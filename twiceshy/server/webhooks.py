"""GitHub's, Gitea's and Jira's webhooks."""

import asyncio
import hmac
import json
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from twiceshy.server.rate_limits import RateLimit
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.intake import IntakeService
from twiceshy_core.config.auth import secret
from twiceshy_core.intake.delivery import Delivery, Ignored, Withdrawn
from twiceshy_core.intake.github import GitHubRules
from twiceshy_core.intake.jira import JiraRules


def router(services: ConnectedServices, intake: IntakeService) -> APIRouter:
    routes = APIRouter(prefix="/webhooks", include_in_schema=False)
    rate_limit = RateLimit(120, "tickets from one sender")

    def endpoint(header: str, variable: str, read: Callable[[object], Delivery]) -> Callable[..., object]:
        async def receive(request: Request) -> JSONResponse:
            raw = await request.body()
            if not _is_signed(raw, request.headers.get(header, ""), secret(variable)):
                raise HTTPException(401, f"{header} is missing, or was not made with the webhook's secret")
            try:
                delivery = await asyncio.to_thread(lambda: read(_payload(raw)))
                rate_limit.spend(delivery.origin.tracker, delivery.by)
                taken = await intake.take(delivery)
            except Ignored as why:
                if isinstance(why, Withdrawn):
                    await intake.withdraw(why.origin)
                return JSONResponse({"result": "ignored", "detail": str(why)})
            except ValidationError as error:
                place = ".".join(map(str, error.errors()[0]["loc"])) or "the body"
                raise HTTPException(400, f"{place} is not as the tracker sends it") from None
            return JSONResponse(taken.model_dump(), 202 if taken.result == "accepted" else 200)

        return receive

    if github := services.config.intake.github:
        read = GitHubRules(github, services.config, services.redact).read
        routes.post("/github")(endpoint("X-Hub-Signature-256", github.secret_env, read))
    if jira := services.config.intake.jira:
        read = JiraRules(jira, services.config, services.redact).read
        routes.post("/jira")(endpoint("X-Hub-Signature", jira.secret_env, read))
    return routes


def _is_signed(raw: bytes, signature: str, key: str) -> bool:
    expected = "sha256=" + hmac.new(key.encode(), raw, "sha256").hexdigest()
    return bool(key) and hmac.compare_digest(expected.encode(), signature.strip().lower().encode())


def _payload(raw: bytes) -> object:
    if raw.startswith(b"payload="):  # GitHub's default content type is a form
        raw = unquote_to_bytes(raw.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        return json.loads(raw, parse_int=str, parse_float=str)  # a revision stays as it was typed
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not JSON, or is nested too deeply") from None
