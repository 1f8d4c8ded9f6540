from tests.support.past import Past
from tests.support.samples import failure
from twiceshy_core.runs.probe_results import ProbeResult


async def test_a_runs_page_shows_a_failed_precheck_and_each_probe_as_text(visitor, team):
    probe = ProbeResult(name="holders", about="Who holds locks", output="<b>session 812</b>")
    Past(team.workspace.database).run("T-1", failure(precheck="locks", probes=(probe,)), status="aborted")
    page = (await (await visitor("viewer")).get("/runs/T-1", follow_redirects=True)).text
    assert "a precheck failed:" in page
    assert "Probe holders (Who holds locks)" in page
    assert "&lt;b&gt;session 812" in page
