import pytest

from tests.support.team import eventually
from twiceshy.services.whoami import operator
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.runs import overrides

OWNER = Person(name="lead", role="owner")


@pytest.fixture(autouse=True)
def production(service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging"}
    service.config["users"] = {"developer": {"role": "editor", "github": "dev-on-github"}}
    return environments["production"]


async def promoted(team, service):
    """The environments share one service, which is put back between them."""
    await team.run(by="dev-on-github")
    await team.run(id="NIGHTLY", by="ci")  # its pass is the one that counts, but its filer is not the only one
    service.put(migrate="r0", deploy="r0")
    return (await team.run(environment="production", by="lead")).run.id


async def test_neither_filer_nor_promoter_closes_it_and_nobody_resolves_what_is_not_live(team, service):
    service.playbook["smoke"]["checks"] = [{"get": "/healthz"}]
    run_id = await promoted(team, service)
    for verb, by in (("approve", "Developer"), ("resolve", "developer"), ("resolve", "lead")):
        assert f"someone else must {verb} it" in (await team.decide(run_id, verb, by=by)).refusal
    refused = await team.decide(run_id, "approve", note="an outage", override=OWNER)
    assert refused.refusal == "the config allows no override in production"

    assert "still prints 'r0'" in (await team.answer(run_id, "resolve", by="oncall")).run.question.why
    service.put(deploy="r7")
    assert "prints 'r7', not r1" in (await team.answer(run_id, "resolve", by="oncall")).run.question.why
    service.put(deploy="r1")
    assert (await team.answer(run_id, "resolve", by="oncall")).run.status == "resolved"


async def test_an_override_takes_a_verified_role_and_a_reason_and_is_announced(slack, team, service, production):
    production["override"] = ["Owner"]
    run_id = await promoted(team, service)
    with pytest.raises(InputError, match="needs a note"):
        await team.decide(run_id, "approve", note=" ", override=OWNER)
    editor = Person(name="developer", role="editor")
    assert "takes the role owner" in (await team.decide(run_id, "approve", note="now", override=editor)).refusal
    assert "takes a user's token" in (await team.decide(run_id, "approve", note="now", override=operator())).refusal
    handle = team.client.get_workflow_handle(run_id)
    for claim in ({"override": "owner"}, {"receipt": f"{overrides.RECEIPT}made-up"}):
        await handle.signal("approve", {"by": "lead", "note": "trust me", **claim})
    await eventually(lambda: len(team.report(run_id).decisions) == 4)
    assert all(decision.refusal for decision in team.report(run_id).decisions)

    report = await team.answer(run_id, "approve", note="checkout is down", override=OWNER)
    assert (report.run.status, report.decisions[-1].by, report.decisions[-1].override) == ("deployed", "lead", "owner")
    [announced] = [reply["text"] for reply in slack.replies if reply.get("reply_broadcast")]
    assert announced.endswith("approve from lead (emergency override, as owner): checkout is down")
