"""Presses that arrive over a connection which twiceshy opens, so that it needs no public address."""

import asyncio
import logging

from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient

from activities.notify.channel import code
from twiceshy.server.slack.presses import Presses, credentials
from twiceshy.services.connected import ConnectedServices

_log = logging.getLogger(__name__)
_CONNECTING = 10
_CHECK = 0.5
_LONGEST_PAUSE = 60  # seconds


async def listen(services: ConnectedServices) -> None:
    """Socket Mode, until cancelled. It returns at once if that is not configured."""
    settings = services.config.slack
    if not settings or not (found := credentials(services, settings.app_token_env)):
        return
    client, token = found
    presses = Presses(services, client)
    pause = _CHECK
    while True:
        try:
            await _stay_connected(client, token, presses)
            pause = _CHECK
        except Exception as error:  # whatever it is, deployments go on
            pause = min(pause * 2, _LONGEST_PAUSE)
            why = code(error) if isinstance(error, SlackApiError) else services.redact(repr(error))
            advice = f"Check {settings.app_token_env} and that Socket Mode is on. Trying again in {pause:.0f}s."
            _log.warning("Slack's buttons are not connected: %s. %s", why, advice)
        await asyncio.sleep(pause)


async def _stay_connected(client: AsyncWebClient, token: str, presses: Presses) -> None:
    """Until the connection is lost. Left to itself, the SDK would retry one short-lived address for ever."""

    async def receive(socket: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        await socket.send_socket_mode_response({"envelope_id": request.envelope_id})
        await presses.take(request.payload)

    socket = SocketModeClient(token, web_client=client, auto_reconnect_enabled=False)
    socket.socket_mode_request_listeners.append(receive)
    try:
        async with asyncio.timeout(_CONNECTING):
            socket.wss_uri = (await client.apps_connections_open(app_token=token))["url"]
            await socket.connect()  # type: ignore[no-untyped-call]
        while await socket.is_connected():
            await asyncio.sleep(_CHECK)
    finally:
        await socket.close()  # type: ignore[no-untyped-call]
