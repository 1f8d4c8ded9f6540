"""Presses that Slack sends as signed HTTP requests."""

from urllib.parse import parse_qs

from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response
from slack_sdk.signature import SignatureVerifier

from twiceshy.server.slack.presses import Presses, credentials
from twiceshy.services.connected import ConnectedServices


def router(services: ConnectedServices) -> APIRouter:
    routes = APIRouter()
    settings = services.config.slack
    if not settings or not (found := credentials(services, settings.signing_secret_env)):
        return routes
    client, secret = found
    presses = Presses(services, client)
    verifier = SignatureVerifier(secret)

    @routes.post("/webhooks/slack", include_in_schema=False)
    async def receive(request: Request, afterwards: BackgroundTasks) -> Response:
        body = await request.body()
        if not verifier.is_valid_request(body, request.headers):
            raise HTTPException(401, "The signature is wrong, or its timestamp is over five minutes off.")
        for payload in parse_qs(body.decode()).get("payload", []):
            afterwards.add_task(presses.take, payload)  # Slack waits only 3 s for the answer
        return Response()

    return routes
