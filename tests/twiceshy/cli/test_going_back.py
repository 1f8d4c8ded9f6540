"""Filing a ticket whose revision was deployed once, and has been replaced since."""

import json

import pytest

from twiceshy_core.intake.origin import Origin

pytestmark = pytest.mark.usefixtures("shared_temporal")


@pytest.mark.heavy
async def test_promote_rolls_back_when_asked_to_and_otherwise_says_what_is_live(team, service, twiceshy):
    service.playbook["environments"]["production"] = service.playbook["environments"]["staging"]
    for environment in ("staging", "production"):
        for number in (1, 2):
            await team.run(number, environment=environment)

    joined = await twiceshy("promote", "T-1", "production", "--json")
    shown = json.loads(joined.out)
    assert (joined.code, shown["live"], "T-2 has deployed r2" in shown["detail"]) == (1, {}, True)
    assert "no longer what is live" in (await twiceshy("show", shown["workflow_id"])).out

    back = await twiceshy("promote", "T-1", "production", "--rollback", "--json")
    assert (back.code, json.loads(back.out)["live"]["deploy"], service["deploy"]) == (0, "r1", "r1")


@pytest.mark.exhaustive
async def test_a_rollback_is_repeated_only_once_something_else_is_live_and_never_by_a_tracker(team, service):
    first = (await team.run(1, rollback=True)).run
    assert await team.submit(1, rollback=True) == first.id
    await team.run(2)
    assert (await team.runs.submit(first.ticket, origin=Origin(tracker="jira", key="OPS-1"))).id == first.id
    assert ((await team.run(1, rollback=True)).run.id != first.id, service["deploy"]) == (True, "r1")
