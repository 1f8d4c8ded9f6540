"""The Slack app manifest and the issue form."""

import re
from pathlib import Path

import pytest
import yaml
from slack_sdk import WebClient

from twiceshy_core.intake import body
from twiceshy_core.intake.settings import GitHubIntake
from twiceshy_core.runs.ticket import Ticket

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


def rendered(field, fill_optional):
    """As GitHub writes a field into the issue, when the first option or the placeholder was given."""
    attributes = field["attributes"]
    answer = attributes["options"][0] if field["type"] == "dropdown" else attributes["placeholder"].strip()
    if not (fill_optional or field.get("validations", {}).get("required")):
        answer = "" if "render" in attributes else "_No response_"
    if "render" in attributes:
        answer = f"```{attributes['render']}\n{answer}\n```\n"
    return f"### {attributes['label']}\n\n{answer}"


@pytest.mark.parametrize("fill_optional", [True, False])
def test_what_the_issue_form_produces_is_a_ticket(fill_optional):
    form = yaml.safe_load((ROOT / "deploy/issue-form.yml").read_text())
    text = "\n\n".join(rendered(field, fill_optional) for field in form["body"])
    optional = {"flags": {"invoices_v2": True, "legacy_export": False}, "description": "Adds the new invoice tables."}
    required = {"playbook": "billing", "environment": "staging", "revision": "1.10"}
    assert Ticket(id="1", **body.fields(text)) == Ticket(id="1", **required, **(optional if fill_optional else {}))
    assert form["labels"] == [GitHubIntake().label]


def test_the_compose_files_temporal_ui_has_the_tab_that_links_lead_to():
    image = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["temporal-ui"]["image"]
    assert [int(number) for number in image.partition(":")[2].split(".")] >= [2, 40]
