"""How Claude on Bedrock and on Vertex differs from Anthropic's own API."""

import json
from importlib.util import find_spec
from typing import Any

import anthropic

from activities.brain.claude.errors import ClaudeError
from twiceshy_core.config.brain import BrainSettings

Client = anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
_NAMES = {"bedrock": "AWS", "vertex": "Google Cloud"}
_PACKAGES = {"bedrock": ("botocore",), "vertex": ("google", "google.auth")}


def client(settings: BrainSettings, token: str | None, options: dict[str, Any]) -> Client:
    """Without a token, the SDK signs in as the cloud's own tools do."""
    if not all(map(find_spec, _PACKAGES[settings.provider])):
        extra = settings.provider
        raise ClaudeError(
            f"the {extra} extra is missing; install it with `pipx install '.[{extra}]'`", needs_mending=True
        )
    if settings.provider == "bedrock":
        return anthropic.AsyncAnthropicBedrock(aws_region=settings.region, api_key=token, **options)
    assert settings.region and settings.project
    return anthropic.AsyncAnthropicVertex(
        region=settings.region, project_id=settings.project, access_token=token, **options
    )


def sign_in(settings: BrainSettings) -> str:
    return settings.token_env or f"the worker's sign-in to {_NAMES[settings.provider]}"


def request(setup: dict[str, Any]) -> dict[str, Any]:
    """Without structured outputs, which Bedrock refuses for newer models and Vertex forbids by default.

    The schema is asked for in words instead. Code checks every answer against it either way.
    """
    plain = {key: value for key, value in setup.items() if key != "output_config"}
    if "tools" in setup:
        plain["tools"] = [{key: value for key, value in tool.items() if key != "strict"} for tool in setup["tools"]]
    if output := setup.get("output_config"):
        schema = json.dumps(output["format"]["schema"], sort_keys=True)
        asked = f"Answer with one JSON object that fits this schema, and nothing else:\n{schema}"
        plain["system"] = [*setup["system"], {"type": "text", "text": asked}]
    return plain
