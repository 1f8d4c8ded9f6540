"""The Slack app manifest and the issue form."""

import re
from pathlib import Path

import yaml
from slack_sdk import WebClient

ROOT = Path(__file__).parents[2]
# From Slack's reference, for public and private channels.
SCOPES = {
    "apps_connections_open": set(),  # it takes the app-level token
    "auth_test": set(),
    "chat_postEphemeral": {"chat:write"},
    "chat_postMessage": {"chat:write"},
    "chat_update": {"chat:write"},
    "conversations_history": {"channels:history", "groups:history"},
    "conversations_open": {"im:write"},
    "conversations_replies": {"channels:history", "groups:history"},
    "users_conversations": {"channels:read", "groups:read"},
}


def test_the_slack_app_has_exactly_the_scopes_that_the_code_uses():
    source = "".join(
        path.read_text() for package in ("activities", "twiceshy") for path in (ROOT / package).rglob("*.py")
    )
    called = set(re.findall(r"\.([a-z]+_\w+)\(", source)) & set(vars(WebClient))
    manifest = yaml.safe_load((ROOT / "deploy/slack-app.yaml").read_text())
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == set().union(*(SCOPES[method] for method in called))
