import re

from tests.support.samples import pieces
from tests.twiceshy.server.pages.samples import address, stored_run
from twiceshy_core.store.output import Outputs

MARKUP = "</code></pre><img src=x>\n"


async def test_output_stays_text_and_is_sent_again_only_when_it_has_changed(visitor, team):
    run = stored_run(team.workspace, "org/shop#1", "running")
    outputs = Outputs(team.workspace.database)
    outputs.add(pieces(run.id, MARKUP))
    viewer = await visitor("viewer")
    page = (await viewer.get(address(run.id))).text
    source, version = re.search(r'data-from="(.+?)"><code data-version="(.+?)"', page).groups()
    assert (await viewer.get(source, params={"version": version})).status_code == 204

    outputs.add(pieces(run.id, "more\n", first=1, offset=len(MARKUP)))
    latest = (await viewer.get(source, params={"version": version})).text
    assert "more" in latest and all("<img src=x" not in each and "&lt;img src=x" in each for each in (page, latest))
    whole = await viewer.get(re.search(r'href="(/logs/.+?)"', page)[1])
    assert whole.text.endswith(f"UTC)\n{MARKUP}more\n")
    assert whole.headers["content-type"].startswith("text/plain")
    assert whole.headers["x-content-type-options"] == "nosniff"
