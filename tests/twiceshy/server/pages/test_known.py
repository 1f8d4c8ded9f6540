from tests.support.past import PASS, Past, smoke
from tests.support.samples import failure


async def test_everyone_sees_what_is_known_and_an_editor_clears_it_in_their_own_name(visitor, team):
    past = Past(team.workspace.database)
    past.run("T-1", smoke("<b>TypeError</b>"), status="aborted")
    for ticket, note in (("T-2", "<i>renew it</i>"), ("T-3", "")):
        past.run(ticket, failure(), "no_fix", ("resume", note), PASS, status="deployed", revision="r2")
    entries = team.services.known.all()
    viewer = await visitor("viewer")
    editor = await visitor("editor")
    page = (await viewer.get("/known")).text
    assert "&lt;b&gt;TypeError" in page and "&lt;i&gt;renew it" in page and "T-3" not in page

    for entry in entries:
        assert (await viewer.press(f"/known/{entry.id}", "clear")).status_code == 403
        assert "by editor: Mended" in (await editor.press(f"/known/{entry.id}", "clear", note="Mended")).text
    assert "Nothing is known" in (await viewer.get("/known")).text
    assert (await viewer.get("/known?cleared=1")).text.count("Cleared by editor") == 2
    assert (await viewer.get("/known/nothing")).status_code == 404
