import pytest

from tests.support.slack import APP_TOKEN


@pytest.fixture
def slack(slack, service, monkeypatch):
    """With both ways in, and a member of each role."""
    service.config["slack"] |= {"app_token_env": "SLACK_APP_TOKEN", "signing_secret_env": "SLACK_SIGNING_SECRET"}
    service.config["users"] = {
        "oncall": {"role": "editor", "slack": "U0ONCALL"},
        "auditor": {"role": "viewer", "slack": "U0AUDITOR"},
    }
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)
    monkeypatch.setenv("SLACK_SIGNING_SECRET", "dummy-signing-secret")
    return slack
