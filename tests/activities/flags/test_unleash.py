import pytest
from aiohttp import web

from tests.support.team import eventually
from tests.support.unleash import ADMIN_TOKEN, CLIENT_TOKEN

pytestmark = pytest.mark.heavy


async def test_a_flag_is_set_in_one_environment_only(call, unleash, service):
    unleash.create("one")
    assert (await call("set_flags", one=True)).failure is None
    assert unleash.enabled("one") == ["development"]
    assert (await call("read_flags", one=True)).values == {"one": True}
    service.playbook["flags"] |= {"environment": "production", "url": f"{unleash.url}/api/"}
    assert (await call("read_flags", one=True)).values == {"one": False}


async def test_missing_and_archived_are_not_off_and_stay_as_they_are(call, unleash):
    unleash.create("dark", "aged")
    unleash.archive("aged")
    wanted = dict.fromkeys(["dark", "aged", "typo", "dark/environments/development"], False)
    assert (await call("set_flags", **wanted)).failure.headline == "the flag aged is archived"
    assert list(map((await call("read_flags", **wanted)).said, wanted)) == ["off", "archived", "missing", "missing"]


async def test_a_wrong_setting_is_not_taken_for_a_missing_or_archived_flag(call, unleash, service):
    unleash.create("here")
    right = service.playbook["flags"]
    for wrong, said in [
        ({"environment": "developement"}, "did you mean 'development'?"),
        ({"project": "shop"}, "404"),
        ({"url": f"{unleash.url}/api/client"}, "the flag service answered"),
        ({"url": f"{unleash.url}/projects"}, "no usable answer"),
    ]:
        service.playbook["flags"] = right | wrong
        state = await call("read_flags", here=True)
        assert (state.said("here"), said in state.failure.error) == ("unreadable", True), state


async def test_an_sdks_token_is_refused(call, unleash, monkeypatch):
    monkeypatch.setenv("UNLEASH_TOKEN", CLIENT_TOKEN)
    failure = (await call("read_flags", any=True)).failure
    assert (failure.kind, failure.headline) == ("outage", "the flag service answered GET with 403")


async def test_a_failed_trial_restores_the_flag_and_records_no_token(team, unleash, service):
    unleash.create("undone")
    service.config["trials"]["max"] = 1
    service.playbook["plan"] = ["flags", "deploy"]
    release = service.hold("run-deploy")
    service.health = lambda live: web.Response(text="r0")
    run_id = await team.submit(flags={"undone": True})
    await eventually(lambda: service.ledger)
    assert unleash.enabled("undone") == ["development"]
    release()
    report = await team.follow(run_id)
    assert (report.trials[0].rolled_back, report.run.live["flag undone"]) == (True, "off")
    assert unleash.enabled("undone") == []

    recorded = b"".join(event.SerializeToString() for event in (await team.history(run_id)).events)
    stored = b"".join(path.read_bytes() for path in team.workspace.home.rglob("*") if path.is_file())
    assert b"UNLEASH_TOKEN" in recorded
    assert ADMIN_TOKEN.encode() not in recorded + stored


async def test_the_example(example, unleash):
    unleash.create("checkout_v2")
    await example("unleash", unleash.url)
    assert unleash.enabled("checkout_v2") == ["development"]
