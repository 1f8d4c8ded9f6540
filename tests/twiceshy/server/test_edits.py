from tests.support.edits import take_up
from tests.support.github import issue_event, signed
from tests.support.slack import APP_TOKEN
from tests.support.team import eventually

TOKEN = "a-token-for-these-tests"


async def test_a_server_follows_edits_of_its_users_trackers_and_slack(
    served, team, service, github, slack, monkeypatch
):
    monkeypatch.setenv("SAM_TOKEN", TOKEN)
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)
    intake = service.config.pop("intake")
    web = await served()
    event = signed(github.hold(issue_event("playbook: shop\nenvironment: nowhere\nrevision: r1")))

    async def answers():
        api = await web.get("/api/runs", headers={"Authorization": f"Bearer {TOKEN}"})
        return [each.status_code for each in (api, await web.get("/runs"), await web.post("/webhooks/github", **event))]

    assert await answers() == [401, 303, 404]

    service.config |= {"intake": intake, "users": {"sam": {"token_env": "SAM_TOKEN"}}}
    service.config["slack"]["app_token_env"] = "SLACK_APP_TOKEN"
    take_up(team)
    await web.post("/sign-in", data={"token": TOKEN})
    assert await answers() == [200, 200, 200]
    [question] = await eventually(github.said)
    assert "nowhere" in question
    [socket] = await eventually(lambda: slack.sockets)

    for section in ("intake", "users", "slack"):
        del service.config[section]
    take_up(team)
    assert await answers() == [401, 303, 404]
    await eventually(lambda: socket.closed)
