from tests.support.past import PASS, Past, smoke
from tests.support.samples import NOW, failure
from tests.twiceshy.server.pages.samples import proposal
from twiceshy_core.review.conditions import Condition
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.proposals import StatusChange


async def test_everyone_sees_what_is_known_and_an_editor_clears_it_in_their_own_name(visitor, team):
    past = Past(team.workspace.database)
    past.run("T-1", smoke("<b>TypeError</b>"), status="aborted")
    for ticket, note in (("T-2", "<i>renew it</i> with `certbot`"), ("T-3", "")):
        past.run(ticket, failure(), "no_fix", ("resume", note), PASS, status="deployed", revision="r2")
    entries = team.services.known.all()
    viewer = await visitor("viewer")
    editor = await visitor("editor")
    page = (await viewer.get("/known")).text
    assert "&lt;b&gt;TypeError" in page and "&lt;i&gt;renew it" in page and "T-3" not in page
    assert "<code>certbot</code>" in page

    for entry in entries:
        assert (await viewer.press(f"/known/{entry.id}", "clear")).status_code == 403
        assert "by editor: Mended" in (await editor.press(f"/known/{entry.id}", "clear", note="Mended")).text
    assert "Nothing is known" in (await viewer.get("/known")).text
    assert (await viewer.get("/known?cleared=1")).text.count("Cleared by editor") == 2
    assert (await viewer.get("/known/nothing")).status_code == 404


async def test_a_proposed_check_and_an_applied_one_are_shown_like_any_other(visitor, team, service):
    service.playbook["facts"] = {"disk": ["true"]}
    stop_if = Condition(reading="disk", value="<full>")
    guide = Guide(name="shop-check", kind="check", playbooks=("shop",), stop_if=stop_if, smoke_check="/cart")
    team.workspace.proposals.save(proposal().but(id="a1", kind="precheck", guide=guide))
    viewer = await visitor("viewer")
    assert "Precheck" in (await viewer.get("/proposals/a1")).text
    applied = StatusChange(status="applied", by="sam", at=NOW)
    team.workspace.proposals.change("a1", applied, team.workspace.playbooks_now())
    page = (await viewer.get("/skills")).text
    assert all(said in page for said in ("In force", "&lt;full&gt;", "GET /cart"))
