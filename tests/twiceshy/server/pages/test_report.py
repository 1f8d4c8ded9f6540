"""The report's page, and the lessons' records."""

import re
from datetime import UTC, datetime, timedelta

from fastapi import FastAPI

from tests.support.samples import failure, lesson
from tests.support.team import eventually
from tests.twiceshy_core.measures.past import PROMOTION, Past
from twiceshy.server.access import Access
from twiceshy.server.pages import report, site
from twiceshy_core.store.tallies import Tallies


async def test_it_plots_each_day_in_its_place_and_is_filtered(visitor, team):
    viewer = await visitor("viewer")
    past = Past(team.workspace.database)
    now = datetime.now(UTC)
    assert "No runs yet" in (await viewer.get("/report")).text
    past.run("approval approve pass", at=now, ticket={"environment": "production"}, promotion=PROMOTION)
    assert "Promotions at first try: 100%" in (await viewer.get("/report")).text

    team.workspace.lessons.save([lesson("flags before migrate", id="a1", failure=failure().signature)])
    for days, story in ((3, "fail pass"), (0, "pass"), (0, "fail pass")):
        past.run(story, at=now - timedelta(days=days), lessons=("a1",))
    page = (await viewer.get("/report")).text
    first_plot = page[page.index("<svg") : page.index("</svg>")]
    assert re.findall(r'circle cx="(.+?)%" cy="(.+?)%"', first_plot) == [("12.5", "100.0"), ("87.5", "50.0")]
    assert "1 of 3 tickets" in page and "2 of 5" in page
    assert "T-3: 1 trial, first try" in page
    assert "style=" not in page  # the content policy would drop it
    assert "1 of 2 tickets" in (await viewer.get("/report?playbook=Shop&environment=&since=3d")).text
    assert "is not a date" in (await viewer.get("/report?since=soon")).text
    for path in ("/lessons", "/lessons/a1"):
        assert "Followed in 5 trials, of which 3 passed. Its failure came back in 2" in (await viewer.get(path)).text


async def test_a_lesson_of_an_older_playbook_is_not_shown_as_in_force(visitor, team):
    team.workspace.lessons.save([lesson("flags before migrate", id="a1").but(playbook_version=0)])
    Past(team.workspace.database).run(lessons=("a1",))
    assert "shop · retired" in (await (await visitor("viewer")).get("/report")).text


async def test_it_owns_up_to_a_backlog_that_the_server_then_counts(visitor, team, monkeypatch):
    monkeypatch.setattr(report, "_AT_ONCE", 4)
    viewer = await visitor("viewer")
    past = Past(team.workspace.database)
    for _ in range(15):
        past.run()
    assert "leave out 11 runs" in (await viewer.get("/report")).text
    site.add_to(app := FastAPI(), team.services, Access(team.services))
    async with app.router.lifespan_context(app):
        await eventually(lambda: not Tallies(past.database).behind())
    page = (await viewer.get("/report")).text
    assert "15 of 15 tickets" in page and "leave out" not in page


async def test_it_names_a_playbook_that_is_getting_worse(visitor, team):
    past = Past(team.workspace.database)
    now = datetime.now(UTC)
    for story, days in [("pass", 9)] * 6 + [("fail pass", 0)] * 6:
        past.run(story, at=now - timedelta(days=days))
    page = (await (await visitor("viewer")).get("/report")).text
    assert "shop is getting worse. First-try success went from 100% (6 of 6 tickets) to 0% (0 of 6 tickets)." in page
    assert "The last 5 days, compared with the 5 before" in page
