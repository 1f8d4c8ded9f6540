import re
from datetime import UTC, datetime, timedelta

from tests.support.past import Past
from twiceshy_core.runs.watches import INFINITE, Reading, Series, Track, Watched


def watched(*values):
    def reading(value):
        series = Series(value=value or 0, labels="pod=<b>web-1</b>")
        return Reading(low=series, high=series) if value else Reading(gap="the query gave NaN")

    at = datetime(2026, 1, 1, 9, 30, tzinfo=UTC)
    every = timedelta(seconds=30)
    ratio = Track(label='error_ratio{job="billing"}', max="0.01", before=reading(0.002))
    found = Watched(length=20 * every, tolerate=1, deployed_at=at, tracks=(ratio, Track(label="GET /cart")))
    for number, value in enumerate(values, 1):
        found = found.after((reading(value), Reading()), at + number * every, every)
    return found


async def test_a_runs_page_plots_each_sample_with_the_limit_and_the_deploy(visitor, team):
    failed = watched(0.002, 0.003, None, 0.004, 0.002, 0.006, 0.018, INFINITE)
    Past(team.workspace.database).run("T-1", {"failure": failed.failure, "watches": (failed,)}, status="aborted")
    page = (await (await visitor("viewer")).get("/runs/T-1", follow_redirects=True)).text

    dots = re.findall(r'<circle class="(\w+)" cx="[\d.]+%" cy="([\d.]+)%"', page)[:8]
    [limit] = re.findall(r'<line class="limit" x2="100%" y1="([\d.]+)%"', page)
    assert [quality for quality, _ in dots] == ["good", "good", "no_data", "good", "good", "good", "bad", "bad"]
    assert [quality for quality, y in dots if float(y) < float(limit)] == ["bad", "bad"]
    assert all(text in page for text in ("deploy, 09:30:00 UTC", "max 0.01", "watch failed:", "pod=&lt;b&gt;web-1"))
