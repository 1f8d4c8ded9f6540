import pytest
from aiohttp import web

from tests.support.team import eventually
from tests.twiceshy_core.review.history import Past, tried
from twiceshy_core.config.users import Person

SAM = Person(name="sam", role="editor")
LICENCE = "error: the licence of /opt/tool is not valid"


def break_revisions(service, *broken, error="TypeError: 'NoneType' object is not subscriptable"):
    def health(revision):
        return web.Response(status=500, text=error) if revision in broken else web.json_response({"revision": revision})

    service.health = health


@pytest.mark.heavy
async def test_a_bad_revision_waits_for_one_approval_anywhere_until_it_has_passed(team, service):
    environments = service.playbook["environments"]
    environments["qa"] = dict(environments["staging"])
    break_revisions(service, "r1")
    first = await team.run(1)
    assert first.trials[0].old_checks == {"GET /healthz": True}
    ledger = service.ledger

    held = await team.run(2, revision="r1", environment="qa")
    assert held.run.question.reason == "approval"
    assert held.run.question.why.startswith("r1 is known bad. T-1 in staging failed its smoke test")
    assert (await team.answer(held.run.id, "resume")).run.question.reason == "approval"
    assert service.ledger == ledger

    approved = await team.answer(held.run.id, "approve")
    assert (len(approved.trials), approved.run.question.reason) == (2, "repeated_failure")
    break_revisions(service)
    assert (await team.answer(first.run.id, "resume")).run.status == "deployed"
    assert (await team.run(3, revision="r1")).run.status == "deployed"


async def test_a_known_failure_goes_to_a_person_at_once_and_then_has_its_normal_trials(team, service):
    service.fail("run-deploy", LICENCE)
    first = await team.run(1)
    service.hook("run-deploy")
    await team.answer(first.run.id, "resume", by="dba", note="renew it in the vendor's portal")

    service.fail("run-deploy", LICENCE)
    second = await team.run(2)
    assert (len(second.trials), service["migrate"]) == (1, "r1")
    assert "T-1, where no plan helped. dba fixed it" in second.run.question.why
    assert "renew it in the vendor's portal" in second.run.question.why
    again = await team.answer(second.run.id, "resume")
    assert (len(again.trials), again.run.question.reason) == (3, "repeated_failure")


@pytest.mark.heavy
@pytest.mark.parametrize("when", ["before the trial", "during it"])
async def test_a_revision_is_not_bad_for_a_check_that_the_old_one_fails_too(team, service, when):
    def health(revision):
        is_down = when == "before the trial" or service.ledger
        return web.Response(status=500, text="oops") if is_down else web.json_response({"revision": revision})

    service.health = health
    first = await team.run(1)
    assert first.trials[0].failure.step == "smoke"
    await team.answer(first.run.id, "abort")
    assert team.services.known.all() == []


@pytest.mark.heavy
async def test_a_held_ticket_gives_way_to_its_mended_revision_or_goes_on_once_cleared(team, service):
    await team.run(1)
    await team.run(2)
    team.runs.mark_incident("T-1", SAM, "totals are wrong")
    held = await team.run(3, revision="r1")
    assert "T-1 in staging was an incident, marked by sam: totals are wrong" in held.run.question.why
    assert (await team.run(3)).run.status == "deployed"
    await eventually(lambda: team.report(held.run.id).run.status == "superseded")

    held = await team.run(4, revision="r1")
    [entry] = team.services.known.all()
    assert f"twiceshy known clear {entry.id}" in held.run.question.why
    team.services.known.clear(entry.id, SAM)
    assert (await team.answer(held.run.id, "resume")).run.status == "deployed"
    team.runs.mark_incident("T-1", SAM, "totals are wrong")
    assert team.workspace.known.bad_revision("shop", "r1")


@pytest.mark.heavy
async def test_a_revision_that_failed_on_a_copy_is_held_before_another_copy_is_made(team, service):
    service.playbook["deploy"] = {"run": ["./ops", "run", "{slot}", "{revision}"]}
    service.playbook["smoke"]["checks"] = [{"run": ["sh", "-c", 'test "$(cat state/$0)" != r1', "{slot}"]}]
    del service.playbook["migrate"], service.playbook["flags"]
    copy = {"create": ["./ops", "run", "copy"], "destroy": ["./ops", "undo", "copy"], "vars": {"slot": "copy"}}
    service.playbook["environments"]["staging"] = {"vars": {"slot": "deploy"}, "rehearsal": copy}
    first = await team.run(1)
    await team.answer(first.run.id, "abort")
    ledger = service.ledger
    held = await team.run(2, revision="r1")
    assert "T-1 in staging failed its smoke test on a copy" in held.run.question.why
    assert service.ledger == ledger
    assert len((await team.answer(held.run.id, "approve")).rehearsals) == len(first.rehearsals)


@pytest.mark.heavy
async def test_an_applied_check_fails_the_next_such_trial_before_any_change(team, service):
    service.playbook["facts"] = {"disk": ["./ops", "read", "disk"]}
    with Past(team.workspace) as past:
        for disk in ("ok", "full", "full", "full", "ok"):
            past.run(tried(error=LICENCE if disk == "full" else None), playbook="shop", facts={"disk": disk})
    await team.start_worker()
    reviews = team.services.reviews
    [id] = (await reviews.run_now(SAM)).proposals
    await reviews.apply(id, SAM)

    service.put(disk="full")
    stopped = await team.run(1)
    assert (stopped.trials[0].failure.headline, service.ledger) == ("the fact disk is 'full'", [])
    assert f"twiceshy proposals revert {id}" in stopped.trials[0].failure.advice
    service.put(disk="ok")
    assert (await team.answer(stopped.run.id, "resume")).run.status == "deployed"
