import json

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("shared_temporal")]


async def test_with_no_worker_it_rolls_back_shows_that_and_names_drift(team, service, twiceshy):
    environments = service.playbook["environments"]
    environments["remote"] = environments["staging"] | {"task_queue": "elsewhere"}
    for number in (1, 2):
        await team.run(number)
    await team.stop_worker()

    back = await twiceshy("rollback", "Shop", "staging", "--json")
    assert (back.code, json.loads(back.out)["revision"], service.ledger[4:]) == (0, "r1", ["run deploy r1"])
    assert "The schema is newer than the code" in back.err

    service.put(deploy="r9")
    checked = await twiceshy("status", "--check")
    assert (checked.code, checked.out.splitlines()[1].split()[:4]) == (1, ["shop", "staging", "r1", "r2"])
    assert "deploy reads 'r9', but the record has 'r1'" in checked.out
    assert "twiceshy worker --task-queue elsewhere" in checked.out
