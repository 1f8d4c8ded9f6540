"""Brings a run's Slack thread up to date, without saying anything twice."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from datetime import timedelta
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from temporalio.exceptions import ApplicationError

from activities.notify.messages import Message
from twiceshy_core.store.posts import Post, Posts

_EVENT = "twiceshy_post"  # with a dot in it, Slack would drop the metadata
_PASSING = {"ratelimited", "fatal_error", "internal_error", "service_unavailable", "request_timeout"}
_UNEDITABLE = {"edit_window_closed", "cant_update_message", "message_not_found", "msg_blocks_too_long"}
_CLOCK_SKEW = 300


def passes(error: SlackApiError) -> bool:
    """Whether the same call may work later."""
    return error.response.status_code == 429 or error.response.status_code >= 500 or code(error) in _PASSING


def code(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)
    return str(data.get("error")) if isinstance(data, dict) else f"HTTP {error.response.status_code}"


def _retried(error: SlackApiError) -> ApplicationError:
    """For Temporal to try again, when Slack says that it may."""
    wait = {name.lower(): value for name, value in error.response.headers.items()}.get("retry-after", "")
    delay = timedelta(seconds=int(wait)) if wait.isdigit() else None
    return ApplicationError(f"Slack answered {code(error)}", next_retry_delay=delay)


async def refusal_of(calls: Awaitable[object], *, is_last_attempt: bool = False) -> str | None:
    """Why Slack did not take them. Trouble that may pass is raised instead, for Temporal to try again."""
    try:
        await calls
    except SlackApiError as error:
        if is_last_attempt or not passes(error):
            return code(error)
        raise _retried(error) from None
    except (ClientError, TimeoutError):
        if is_last_attempt:
            return "it could not be reached"
        raise ApplicationError("Slack could not be reached") from None
    return None


class Channel:
    def __init__(self, client: AsyncWebClient, name: str, posts: Posts) -> None:
        self._client = client
        self._name = name
        self._posts = posts

    async def sync(self, run_id: str, headline: Message, thread: Sequence[Message]) -> None:
        known = await asyncio.to_thread(self._posts.of, run_id)
        root = await self._post_once(run_id, headline, known.get(headline.key), None)
        if headline.key in known:
            await self._update(root, headline)
        for reply in thread:
            await self._post_once(run_id, reply, known.get(reply.key), root)

    async def _update(self, root: Post, message: Message) -> None:
        assert root.channel and root.ts
        try:
            await self._client.chat_update(channel=root.channel, ts=root.ts, text=message.text, blocks=message.blocks)
        except SlackApiError as error:
            if code(error) not in _UNEDITABLE:
                raise  # for those, the thread still carries the news

    async def _post_once(self, run_id: str, message: Message, earlier: Post | None, root: Post | None) -> Post:
        """Slack has no idempotency key. An attempt is noted first, and one with no answer is looked for."""
        if earlier and earlier.ts:
            return earlier
        metadata = {"event_type": _EVENT, "event_payload": {"run": run_id, "key": message.key}}
        attempt = earlier or Post(attempted_at=time.time())
        post = await self._look_for(metadata, earlier, root) if earlier else None
        if not post:
            await asyncio.to_thread(self._posts.save, run_id, message.key, attempt)
            try:
                answer = await self._client.chat_postMessage(
                    channel=(root and root.channel) or self._name,
                    thread_ts=root.ts if root else None,
                    text=message.text,
                    blocks=message.blocks,
                    reply_broadcast=message.broadcast or None,
                    metadata=metadata,
                    unfurl_links=False,
                )
            except SlackApiError as error:
                if error.response.status_code == 429 or not passes(error):  # it certainly was not posted
                    await asyncio.to_thread(self._posts.forget, run_id, message.key)
                raise
            post = attempt.but(channel=answer["channel"], ts=answer["ts"])
        await asyncio.to_thread(self._posts.save, run_id, message.key, post)
        return post

    async def _look_for(self, metadata: dict[str, Any], attempt: Post, root: Post | None) -> Post | None:
        since: dict[str, Any] = {"oldest": f"{attempt.attempted_at - _CLOCK_SKEW:.6f}", "include_all_metadata": True}
        try:
            if not (channel := root.channel if root else await self._channel_id()):
                return None
            if root and root.ts:
                pages = await self._client.conversations_replies(channel=channel, ts=root.ts, **since)
            else:
                pages = await self._client.conversations_history(channel=channel, **since)
            async for page in pages:
                for found in page.get("messages", []):
                    if found.get("metadata") == metadata:
                        return attempt.but(channel=channel, ts=found["ts"])
        except SlackApiError as error:
            if passes(error):
                raise
        return None  # without the scope to look, saying it twice is better than not at all

    async def _channel_id(self) -> str | None:
        if self._name.isupper() and self._name.isalnum():
            return self._name
        async for page in await self._client.users_conversations(types="public_channel,private_channel", limit=200):
            for channel in page.get("channels", []):
                if channel["name"] == self._name.removeprefix("#"):
                    return str(channel["id"])
        return None
