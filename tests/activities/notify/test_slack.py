import json

import pytest

NEEDS_FLAG = ("run-migrate", "refusing to run while invoices_v2 is off", "grep -qs on state/invoices_v2")


def keys(messages):
    return [message["metadata"]["event_payload"]["key"] for message in messages]


async def test_a_run_is_one_message_updated_in_place_with_its_story_in_the_thread(slack, team, service):
    service.fail(*NEEDS_FLAG)
    service.config["public_url"] = "https://deploys.test/"
    report = await team.run(flags={"invoices_v2": True})
    [root] = slack.roots
    assert root["text"] == "T-1: shop r1 to staging: deployed"
    assert team.engine.link(report.run) in json.dumps(root["blocks"])
    assert "<https://deploys.test/runs/shop%2Fstaging%2FT-1%40r1|" in json.dumps(root["blocks"])
    assert keys(slack.replies) == ["trial-1", "lesson-1", "trial-2", "ending"]
    assert (slack.refusals, team.printed) == ([], [])


@pytest.mark.parametrize("mishaps", [["429", None, "429"], ["lost"], [None, "lost"], ["internal_error"]])
async def test_a_retry_posts_nothing_twice_and_loses_nothing(slack, team, service, mishaps):
    slack.mishaps = list(mishaps)
    assert (await team.run()).run.status == "deployed"
    assert slack.mishaps == []
    assert keys(slack.messages) == ["headline", "trial-1", "ending"]
    assert slack.roots[0]["text"].endswith("deployed")
    assert len(service.ledger) == 2


async def test_a_refusal_changes_no_outcome_and_the_summary_is_printed(slack, team):
    slack.mishaps = ["not_in_channel"] * 20
    assert (await team.run()).run.status == "deployed"
    assert [report.run.status for report in team.printed] == ["deployed"]


async def test_without_a_token_the_summary_is_printed(slack, team, monkeypatch):
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    await team.run()
    assert (slack.calls, [report.run.status for report in team.printed]) == ([], ["deployed"])


def marked_up(node):
    """Every string that Slack would read as markup."""
    if isinstance(node, dict) and node.get("type") not in ("plain_text", "text"):
        return [text for value in node.values() for text in marked_up(value)]
    return (
        [text for item in node for text in marked_up(item)]
        if isinstance(node, list)
        else [node] * isinstance(node, str)
    )


async def test_outside_text_pings_nobody_fits_the_limits_and_no_secret_is_kept(slack, team, service, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plain-looking-value")
    service.config["trials"]["max"] = 1
    service.config["slack"]["app_token_env"] = "SLACK_APP_TOKEN"
    service.config["public_url"] = "https://deploys.test"
    service.playbook["logs"] = ["sh", "-c", "echo $SHOP_API_KEY"]
    service.fail("run-migrate", "<&>" * 9000 + "\nerror: <!channel> postgres://app:hunter2hunter2@db " + "<&>" * 900)
    report = await team.run(id="T" + "/" * 99, revision="r" + "@" * 254, description="token=hunter2hunter2")
    assert "Abort" in slack.buttons()
    report = await team.answer(report.run.id, "abort", note="<!here> " * 900)
    assert (slack.refusals, keys(slack.replies)[-3]) == ([], "q1")
    assert "!channel" in json.dumps(slack.messages)
    assert not [text for text in marked_up(slack.messages) if "<!" in text]

    assert report.trials[0].failure.logs == "[redacted]"
    histories = [await team.history(name) for name in (report.run.id, f"reflection-1:{report.run.id}")]
    kept = [
        json.dumps(slack.messages).encode(),
        *(event.SerializeToString() for each in histories for event in each.events),
    ]
    kept += [
        path.read_bytes() for path in team.workspace.home.rglob("*") if path.is_file() and "store.db-" not in path.name
    ]
    assert not [data for data in kept for secret in (b"hunter2", b"plain-looking", b"xoxb-") if secret in data]
