"""What the pages show of the store."""

import re

import pytest
from sqlalchemy.exc import OperationalError

from tests.support.samples import NOW, TICKET, failure, lesson
from tests.twiceshy.server.pages.samples import address, proposal, stored_run
from tests.twiceshy_core.measures.past import Past
from twiceshy.server.pages.visit import PAGE_SIZE
from twiceshy_core.review.findings import Finding, Review
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Promotion, Trial
from twiceshy_core.runs.scripts import Script
from twiceshy_core.store.locks import Locks

MARKUP = '"><b id="stray">&amp;'


def tickets(page):
    return re.findall(r'class="whole" href="[^"]+">(.+?)<', page.text)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)])
def either_store(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("TWICESHY_STORE_URL", request.getfixturevalue("postgres").new_database())


async def test_waiting_runs_come_first_and_the_rest_are_paged_and_searched(either_store, visitor, team):
    stored_run(team.workspace, "W-1", "needs_human")
    stored_run(team.workspace, "R-1", "running")
    for number in range(PAGE_SIZE + 1):
        stored_run(team.workspace, f"D-{number}")
    viewer = await visitor("viewer")
    first = await viewer.get("/runs")
    assert tickets(first) == ["W-1", "R-1", *(f"D-{number}" for number in range(PAGE_SIZE, 0, -1))]
    older = re.search(r'rel="next" href="(.+?)"', first.text)[1].replace("&amp;", "&")
    assert tickets(await viewer.get(older)) == ["D-0"]
    assert tickets(await viewer.get("/runs", params={"q": " w-1  STAGING "})) == ["W-1"]
    assert "No runs match" in (await viewer.get("/runs", params={"q": "%"})).text
    for odd in ("-1", "²", "9" * 30):
        assert tickets(await viewer.get("/runs", params={"page": odd})) == tickets(first)


async def test_trials_show_where_each_failed_and_what_changed(visitor, team):
    run = stored_run(team.workspace, "T-1", ticket=TICKET.but(flags={"invoices_v2": True}))
    first = Trial(
        number=1, plan=Plan(steps=("migrate", "deploy", "flags")), started_at=NOW, failure=failure(step="deploy")
    )
    second = Trial(number=2, plan=Plan(steps=("flags", "pause", "migrate", "deploy")), started_at=NOW, passed=True)
    for trial in (first, second.but(lessons=("3f9a11c0de", "drain@2.1", "drain@2.2"))):
        team.workspace.runs.save_trial(run.id, trial)
    page = (await (await visitor("viewer")).get(address(run.id))).text
    assert re.findall(r'<li class="(\w+)"><code>', page) == ["done", "failed", "unreached", "unreached", *["done"] * 5]
    assert re.findall(r'<code>(\w+)</code>.*class="tag">(\w+)', page) == [("flags", "moved"), ("pause", "added")]
    assert re.findall(r'href="(/lessons/\w+|/skills#\w+)"', page) == ["/lessons/3f9a11c0de", "/skills#drain"]


async def test_text_stays_text_on_every_page(either_store, visitor, team):
    store = team.workspace
    plan = Plan(steps=("fix",), scripts=(Script(name="fix", about=MARKUP, text=MARKUP),))
    ticket = TICKET.but(description=MARKUP, labels=(MARKUP,))
    run = stored_run(store, "T-1", "needs_human", ticket, MARKUP, proposed=plan, live={"deploy": MARKUP})
    trial = Trial(number=1, plan=plan, started_at=NOW, failure=failure(MARKUP, logs=MARKUP), lesson=MARKUP)
    store.runs.save_trial(run.id, trial)
    store.runs.save_decision(run.id, Decision(id="1", verb="resume", note=MARKUP, by=MARKUP, at=NOW))
    store.lessons.save([lesson("flags before migrate", id="a1", why=MARKUP).but(text=MARKUP)])
    store.proposals.save(proposal(text=MARKUP))
    finding = Finding(
        key="k", pattern="human_fix", playbooks=(), summary=MARKUP, support=1, confidence=1, last_seen=NOW
    )
    store.reviews.save(Review(id="r1", started_at=NOW, says=MARKUP, findings=(finding,), proposals=("a1",)))
    Locks(store.database).save(Lock(playbook="shop", environment="staging", by="oncall", why=MARKUP, since=NOW))
    owner = await visitor("owner")
    assert "shop staging is locked by oncall" in (await owner.get("/runs")).text
    paths = ("/runs", address(run.id), "/lessons", "/lessons/a1", "/reviews", "/reviews/r1", "/proposals/a1")
    paths += ("/playbooks/shop",)
    pages = [await owner.get(path) for path in paths]
    pages += [await owner.get("/runs", params={"q": MARKUP}), await owner.get("/lessons", params={"playbook": MARKUP})]
    for page in pages:
        assert "<b id" not in page.text and "&lt;b id=" in page.text, page.url
        assert page.headers["content-security-policy"].startswith("default-src 'none'; style-src 'self';")


async def test_an_empty_store_says_what_to_do_next(visitor):
    viewer = await visitor("viewer")
    hints = {"/runs": "twiceshy submit", "/reviews": "No proposals yet", "/lessons": "twiceshy teach shop"}
    for path, hint in (hints | {"/skills": "No skills", "/reviews/settings": "Only an owner"}).items():
        assert hint in (await viewer.get(path)).text


async def test_what_is_missing_gets_a_page_but_a_program_still_gets_json(visitor):
    viewer = await visitor("viewer")
    for path in ("/runs/T-9", "/runs/%00", "/lessons/ff", "/proposals/ff", "/reviews/ff", "/nowhere"):
        page = await viewer.get(path, headers={"accept": "text/html"})
        assert (page.status_code, "<h1>Not found</h1>" in page.text) == (404, True), path
    assert (await viewer.get("/nowhere")).json() == {"detail": "Not Found"}


async def test_a_store_that_is_down_gets_a_page_that_gives_nothing_away(visitor, team, monkeypatch):
    def down():
        raise OperationalError("SELECT", None, OSError("db.internal refused"))

    viewer = await visitor("viewer")
    monkeypatch.setattr(team.workspace.database, "reading", down)
    page = await viewer.get("/runs")
    assert (page.status_code, "The store did not answer" in page.text, "db.internal" in page.text) == (503, True, False)


async def test_an_exact_id_comes_first_and_runs_are_filtered_and_counted(either_store, visitor, team):
    stored_run(team.workspace, "OPS-1", incident="It broke.")
    stored_run(team.workspace, "OPS-10", "needs_human")
    for number in range(PAGE_SIZE + 1):
        stored_run(team.workspace, f"OPS-1{number}0", "aborted")
    viewer = await visitor("viewer")
    found = await viewer.get("/runs", params={"q": " ops-1 "})
    assert tickets(found)[:2] == ["OPS-1", "OPS-10"] and "28 runs match" in found.text
    assert tickets(await viewer.get("/runs", params={"status": " Open"})) == ["OPS-10"]
    incidents = await viewer.get("/runs", params={"incident": 1})
    assert tickets(incidents) == ["OPS-1"] and "1 run matches" in incidents.text
    aborted = await viewer.get("/runs", params={"q": "ops-1", "status": "aborted"})
    older = re.search(r'rel="next" href="(.+?)"', aborted.text)[1].replace("&amp;", "&")
    assert tickets(await viewer.get(older)) == ["OPS-100"]
    assert "did you mean &#39;deployed&#39;" in (await viewer.get("/runs", params={"status": "deploid"})).text


async def test_an_id_that_fits_two_runs_leads_to_both(visitor, team):
    first, second = (stored_run(team.workspace, "T-1", "needs_human", TICKET.but(revision=each)) for each in "ab")
    viewer = await visitor("viewer")
    page = await viewer.get("/runs/t-1", follow_redirects=True)
    assert (page.status_code, tickets(page), "Choose one" in page.text) == (200, ["T-1", "T-1"], True)
    assert f'href="{address(second.id)}"' in (await viewer.get(address(first.id))).text
    team.workspace.lessons.save([lesson("wait >= 60", id="a1"), lesson("wait >= 70", id="a2")])
    assert "Which one?" in (await viewer.get("/lessons/a")).text


async def test_code_between_backticks_is_shown_as_code_and_stays_text(visitor, team):
    run = stored_run(team.workspace, "T-1", "needs_human", why=f"Run `echo <b>` and then `{'long ' * 50}`")
    viewer = await visitor("viewer")
    for path in ("/runs", address(run.id)):
        page = (await viewer.get(path)).text
        assert "Run <code>echo &lt;b&gt;</code> and then <code>long" in page and "`" not in page


async def test_those_who_asked_for_a_promotion_are_not_offered_what_it_would_refuse(visitor, team):
    plan = Plan(steps=("deploy",))
    promotion = Promotion(source="elsewhere", plan=plan, passed_at=NOW)
    run = stored_run(team.workspace, "T-1", "needs_human", requester="Editor", promotion=promotion, proposed=plan)
    team.workspace.runs.save(run.but(questions=(run.question.but(reason="approval"),)))
    theirs, others = [(await (await visitor(role)).get(address(run.id))).text for role in ("editor", "owner")]
    assert re.findall(r'name="action" value="(\w+)"', theirs) == ["resume", "abort"]
    assert "someone else must approve it" in theirs
    assert re.findall(r'name="action" value="(\w+)"', others) == ["approve", "resume", "resolve", "abort"]


async def test_every_page_gives_one_answer_about_a_lesson_that_binds_nothing(visitor, team):
    renamed = lesson("pause before migrate", id="c3")
    team.workspace.lessons.save([lesson("flags before migrate", age=1, id="a1"), renamed])
    team.workspace.lessons.save([lesson("migrate before flags", id="b2")])
    Past(team.workspace.database).run(lessons=("a1", "c3"))
    viewer = await visitor("viewer")
    for path in ("/lessons", "/playbooks/Shop", "/lessons/a1"):
        page = (await viewer.get(path)).text
        assert ">Overridden<" in page and "overridden by lesson b2" in page, path
    for path in ("/lessons", "/playbooks/shop", "/lessons/c3"):
        page = (await viewer.get(path)).text
        assert ">Inapplicable<" in page and "unknown step &#39;pause&#39;" in page, path
    assert re.findall(r"shop · (\w+)", (await viewer.get("/report")).text) == ["overridden", "inapplicable"]
