import asyncio
import re

import pytest

from tests.twiceshy.server.pages.samples import address

PRODUCTION = "/environments/shop%2Fproduction"


def hidden(page):
    return dict(re.findall(r'type="hidden" name="(source|to|seen|since)" value="(.*?)"', page.text))


async def test_an_old_link_with_filters_still_finds_the_list_of_runs(visitor):
    viewer = await visitor("viewer")
    assert (await viewer.get("/?q=T-1&only=ended")).headers["location"] == "/runs?q=T-1&only=ended"


@pytest.mark.heavy
async def test_the_buttons_act_once_and_only_on_what_their_page_showed(visitor, team, service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {
        "protected": True,
        "after": "staging",
        "override": ["editor"],
    }
    editor = await visitor("editor")
    for number in (1, 2):
        await team.run(number)
        shown = hidden(await editor.get("/"))
        pages = await asyncio.gather(*(editor.press(PRODUCTION, "promote", **shown) for _ in range(2)))
        [run] = team.services.status.all()[1].runs
        assert {page.url.path for page in pages} == {f"/runs/{run.workflow_id}"}
        await team.follow(run.workflow_id)
        page = await editor.press(address(run.workflow_id), "approve override", question="q1", note="An outage")
        assert "approve from editor (emergency override, as editor): An outage" in page.text
        await team.follow(run.workflow_id)
    assert "no longer the one to promote" in (await editor.press(PRODUCTION, "promote", **shown)).text

    shown = hidden(await editor.get(PRODUCTION))
    page = await editor.press(PRODUCTION, "rollback", **shown)
    assert (await team.follow(page.url.path.removeprefix("/runs/"))).run.status == "deployed"
    assert "has changed since you looked" in (await editor.press(PRODUCTION, "rollback", **shown)).text
    assert [line for line in service.ledger if "deploy" in line][4:] == ["run deploy r1"]


async def test_unlock_lifts_only_the_lock_that_was_shown(visitor, team):
    editor = await visitor("editor")
    staging = "/environments/shop/staging"
    shown = hidden(page := await editor.press(staging, "lock", why="<b>audit</b>", until="1h"))
    assert "&lt;b&gt;audit" in page.text
    team.lock()
    assert "locked anew" in (await editor.press(staging, "unlock", **shown)).text
    assert "It is unlocked" in (await editor.press(staging, "unlock", **hidden(await editor.get(staging)))).text
    assert team.services.environments.locks() == []
