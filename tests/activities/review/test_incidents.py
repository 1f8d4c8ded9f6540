import asyncio

import pytest
from aiohttp import web

from twiceshy_core.config.users import Person

SAM = Person(name="sam", role="editor")


@pytest.mark.heavy
async def test_an_incident_leads_to_a_verified_check_that_catches_the_next_such_revision(team, service):
    broken = {"r1", "r3"}
    service.pages["/cart"] = lambda revision: web.Response()
    service.pages["/checkout"] = lambda revision: web.Response(status=500 if revision in broken else 200)
    service.playbook["logs"] = ["echo", '"GET /checkout HTTP/1.1" 500']
    service.config["review"] = {"apply": "auto"}
    reviews = team.services.reviews
    await team.run(1)
    marked = await asyncio.to_thread(team.runs.mark_incident, "T-1", SAM, "Is /cart broken?")
    assert {each.path: each.status for each in marked.answers} == {"/cart": 200, "/checkout": 500}
    assert not (await reviews.run_now(SAM, force=True)).proposals

    service.put(deploy="r0")  # a person rolls back by hand
    [id] = (await reviews.run_now(SAM, force=True)).proposals
    proposal = reviews.proposal(id)
    assert (proposal.state, proposal.title) == ("pending", "Add GET /checkout to shop's smoke test")
    assert "r1 answered 500 in staging" in proposal.backtest.says
    assert "r0 answered 200 in staging" in proposal.backtest.says

    await reviews.apply(id, SAM)
    caught = await team.run(3)
    assert (caught.trials[0].failure.headline, service["deploy"]) == ("GET /checkout answered 500", "r0")
    await reviews.revert(id, SAM)
    assert (await team.answer(caught.run.id, "resume")).run.status == "deployed"
