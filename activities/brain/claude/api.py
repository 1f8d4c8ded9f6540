"""The Messages API, with every way in which a call can fail sorted in one place."""

import asyncio
from typing import Any

import anthropic
import httpx2

from activities.brain.claude import clouds
from activities.brain.claude.errors import ClaudeError
from twiceshy_core.brains.calls import Block, Tokens
from twiceshy_core.config.brain import BrainSettings

# Replies are streamed, so that a silent server is noticed while a long answer is not cut short.
_SILENCE = 65  # while the model thinks, Anthropic's pings can be 30 s apart
_LONGEST = 150
_TRUST = httpx2.create_ssl_context()  # reading the certificates takes too long to do for each call
_PASSING = {"rate_limit_error", "overloaded_error", "api_error", "timeout_error"}
_PASSING |= {f"{name}Exception" for name in ("throttling", "internalServer", "serviceUnavailable")}  # Bedrock's
_PASSING |= {"modelStreamErrorException", "modelTimeoutException"}


class ClaudeApi:
    def __init__(self, settings: BrainSettings, key: str | None) -> None:
        self._settings = settings
        self._key = key
        self._is_cloud = settings.provider != "anthropic"
        self._has_signed_in = not self._is_cloud

    def _client(self) -> anthropic.AsyncAnthropic | clouds.Client:
        async def sending(_: httpx2.Request) -> None:
            self._has_signed_in = True

        options: dict[str, Any] = {
            "base_url": self._settings.base_url,
            "max_retries": 0,  # Temporal does the retrying. The SDK would sleep out any retry-after, however long.
            "timeout": httpx2.Timeout(_LONGEST if self._is_cloud else _SILENCE, connect=10),  # a cloud may not ping
            "http_client": anthropic.DefaultAsyncHttpxClient(verify=_TRUST, event_hooks={"request": [sending]}),
        }
        if self._is_cloud:
            return clouds.client(self._settings, self._key, options)
        return anthropic.AsyncAnthropic(api_key=self._key, **options)

    async def create(self, setup: dict[str, Any], messages: list[Any]) -> tuple[list[Block], str | None, Tokens]:
        """The reply's blocks as they came, why it stopped, and what it used."""
        request = clouds.request(setup) if self._is_cloud else setup | {"cache_control": {"type": "ephemeral"}}
        client = self._client()
        try:
            async with (
                asyncio.timeout(_LONGEST),
                client,
                client.messages.stream(**request, messages=messages) as stream,
            ):
                message = await stream.get_final_message()
        except TimeoutError:
            raise ClaudeError(f"no answer was finished within {_LONGEST} s") from None
        except (anthropic.APIError, httpx2.HTTPError) as error:
            raise self._sorted(error, setup["model"]) from None
        except Exception as error:  # the SDK lets through whatever a cloud's library or its own parser raises
            if not self._has_signed_in:
                why = f"{clouds.sign_in(self._settings)} is missing or has expired ({type(error).__name__})"
                raise ClaudeError(why, needs_mending=True) from None
            # A 200 that is no stream of message events, such as a proxy's sign-in page.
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
        """Prove the key and the model's name. Says when the model ends, if that is known."""
        if self._is_cloud:  # which describes no models, so this costs a few tokens
            hello = {"role": "user", "content": [{"type": "text", "text": "Hello"}]}
            await self.create({"model": model, "max_tokens": 1}, [hello])
            return None
        try:
            async with self._client() as client:
                assert isinstance(client, anthropic.AsyncAnthropic)
                found = await client.models.retrieve(model)
        except anthropic.APIError as error:
            raise self._sorted(error, model) from None
        if found.lifecycle == "retired":
            raise ClaudeError(f"{model} has been retired; change brain.model", needs_mending=True)
        return f"{found.retires_at:%Y-%m-%d}" if found.retires_at else None

    def _sorted(self, error: Exception, model: str) -> ClaudeError:
        if not isinstance(error, anthropic.APIStatusError):
            return ClaudeError(f"the API did not answer ({type(error).__name__})", passes=True)
        status = error.status_code
        said = f"{status} {error.type or 'error'}: {error.api_message or _message(error.body)}"
        if status in (401, 403):
            key = clouds.sign_in(self._settings) if self._is_cloud else "ANTHROPIC_API_KEY"
            return ClaudeError(f"{key} was refused ({said})", needs_mending=True)
        if status == 404:
            return ClaudeError(f"the model {model} was not found; check brain.model ({said})", needs_mending=True)
        if status == 402 or (error.error_code or "").endswith("spend_limit_reached"):
            return ClaudeError(f"the spend cap has been reached ({said})", needs_mending=True)
        # An error in the middle of a stream has status 200.
        if status in (408, 409, 424, 429) or status >= 500 or (status == 200 and error.type in _PASSING):
            wait = error.response.headers.get("retry-after", "")
            return ClaudeError(f"the API is unavailable ({said})", passes=True, wait=int(wait) if wait.isdigit() else 0)
        return ClaudeError(f"the API refused the request ({said})", needs_mending=True)


def _message(body: object) -> str:
    """Of an error in Bedrock's shape, or in that of Vertex's streams."""
    match body:
        case {"message": str(said)} | {"Message": str(said)} | [{"error": {"message": str(said)}}]:
            return said
    return "no message"
