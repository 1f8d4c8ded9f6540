"""The Messages API, with every way in which a call can fail sorted in one place."""

import asyncio
from typing import Any

import anthropic
import httpx2

from activities.brain.claude.errors import ClaudeError
from twiceshy_core.brains.calls import Block, Tokens

# Replies are streamed, so that a silent server is noticed in seconds while a long answer is not cut short.
_SILENCE = 15
_LONGEST = 150
_TRUST = httpx2.create_ssl_context()  # reading the certificates takes too long to do for each call
_PASSING = {"rate_limit_error", "overloaded_error", "api_error", "timeout_error"}


class ClaudeApi:
    def __init__(self, key: str, base_url: str | None) -> None:
        # Temporal does the retrying. The SDK would sleep out any retry-after, however long.
        self._options: dict[str, Any] = {"api_key": key, "base_url": base_url, "max_retries": 0, "timeout": _SILENCE}

    def _client(self) -> anthropic.AsyncAnthropic:
        return anthropic.AsyncAnthropic(**self._options, http_client=anthropic.DefaultAsyncHttpxClient(verify=_TRUST))

    async def create(self, setup: dict[str, Any], messages: list[Any]) -> tuple[list[Block], str | None, Tokens]:
        """The reply's blocks as they came, why it stopped, and what it used."""
        try:
            async with (
                asyncio.timeout(_LONGEST),
                self._client() as client,
                client.messages.stream(**setup, messages=messages, cache_control={"type": "ephemeral"}) as stream,
            ):
                message = await stream.get_final_message()
        except TimeoutError:
            raise ClaudeError(f"no answer was finished within {_LONGEST} s") from None
        except (anthropic.APIError, httpx2.HTTPError) as error:
            raise _sorted(error, setup["model"]) from None
        except (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            # How the SDK fails on a 200 that is no stream of message events, such as a proxy's sign-in page.
            raise ClaudeError("the answer was not a message", passes=True) from None
        if message.stop_reason is None:
            raise ClaudeError("the answer broke off", passes=True)
        used = message.usage
        tokens = Tokens(
            input=used.input_tokens,
            cache_write=used.cache_creation_input_tokens or 0,
            cache_read=used.cache_read_input_tokens or 0,
            output=used.output_tokens,
        )
        blocks = [block.to_dict() for block in message.content if block.type != "text" or block.text.strip()]
        # The API would refuse to take back blank text, or the field that the streaming helper adds.
        return [{k: v for k, v in each.items() if k != "parsed_output"} for each in blocks], message.stop_reason, tokens

    async def retirement(self, model: str) -> str | None:
        """Prove the key and the model's name, at no cost. Says when the model ends, if that is known."""
        try:
            async with self._client() as client:
                found = await client.models.retrieve(model)
        except anthropic.APIError as error:
            raise _sorted(error, model) from None
        if found.lifecycle == "retired":
            raise ClaudeError(f"{model} has been retired; change brain.model", needs_mending=True)
        return f"{found.retires_at:%Y-%m-%d}" if found.retires_at else None


def _sorted(error: Exception, model: str) -> ClaudeError:
    if not isinstance(error, anthropic.APIStatusError):
        return ClaudeError(f"the API did not answer ({type(error).__name__})", passes=True)
    status = error.status_code
    said = f"{status} {error.type or 'error'}: {error.api_message or 'no message'}"
    if status in (401, 403):
        return ClaudeError(f"ANTHROPIC_API_KEY was refused ({said})", needs_mending=True)
    if status == 404:
        return ClaudeError(f"the model {model} was not found; check brain.model ({said})", needs_mending=True)
    if status == 402 or (error.error_code or "").endswith("spend_limit_reached"):
        return ClaudeError(f"the spend cap has been reached ({said})", needs_mending=True)
    # An error in the middle of a stream has status 200.
    if status in (408, 409, 429) or status >= 500 or (status == 200 and error.type in _PASSING):
        wait = error.response.headers.get("retry-after", "")
        return ClaudeError(f"the API is unavailable ({said})", passes=True, wait=int(wait) if wait.isdigit() else 0)
    return ClaudeError(f"the API refused the request ({said})", needs_mending=True)
