"""`report` and `export`, as a user types them."""

import asyncio
import csv
import gzip
import io
import json
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from rich.console import Console
from typer.testing import CliRunner

from tests.support.samples import lesson
from tests.twiceshy_core.measures.past import Past
from twiceshy.cli.app import app
from twiceshy.cli.scorecard import print_scorecard
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace

RELEASES = sorted((Path(__file__).parents[2] / "upgrades" / "releases").iterdir())


@pytest.fixture
def past(service):
    return Past(Workspace(service.config_path).database)


@pytest.fixture
def typed(service):
    def run(*words):
        return CliRunner().invoke(app, [*words, "--config", str(service.config_path)], catch_exceptions=False).stdout

    return run


def test_an_empty_store_reads_well_in_every_form(typed):
    assert typed("report").startswith("No runs yet.")
    assert typed("report", "--playbook", " SHOP").startswith("No runs of shop.")
    assert "No runs yet" in typed("report", "--html")
    for form in ([], ["--html"]):
        assert "runs of any playbook to staging." in typed("report", "--environment", "staging", *form)
    nothing = {"count": 0, "of": 0, "value": None, "low": None, "high": None}
    assert json.loads(typed("report", "--json"))["total"]["first_try"] == nothing
    assert "total,,,,first_try,,,,0,0," in typed("report", "--csv")
    assert typed("export") == ""


def test_every_form_gives_the_same_rate_with_its_denominator_and_interval(typed, past):
    past.run(at=datetime.now(UTC) - timedelta(days=8))
    past.call(past.run("fail pass", at=datetime.now(UTC), ticket={"playbook": "dropped"}), 900, None)
    shown = " ".join(typed("report").split())
    assert "First-try success 50% 1 of 2 tickets 9.5\N{EN DASH}90.5%" in shown
    assert "Cost per deployment unknown" in shown and "1 call to a model whose price is unknown" in shown
    assert "dropped 0% 0/1" in shown
    assert "total,,,,first_try,0.5,0.094531,0.905469,1,2," in typed("report", "--csv")
    page = typed("report", "--html")
    assert "1 of 2 tickets" in page and "The cost is unknown" in page
    assert page.isascii() and "href=" not in page and "src=" not in page
    for words in (["--since", "1 Week"], ["--playbook", "Dropped"]):
        assert list(json.loads(typed("report", "--json", *words))["playbooks"]) == ["dropped"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--playbook shpo", "did you mean 'shop'"),
        ("--environment moon", "choose from staging"),
        ("--since yesterday", "such as 30d"),
        ("--since 0d", "such as 30d"),
        ("--since 9999-01-01", "in the future"),
        ("--by year", "choose from day, week, month"),
        ("--json --csv", "choose one"),
    ],
)
def test_bad_options_say_what_to_write(typed, words, advice):
    with pytest.raises(InputError, match=advice):
        typed("report", *words.split())


def test_text_stays_text(typed, past, service):
    texts = ["=1+1", "\t+1", "-1", "@SUM(A1)", 'a,"b"\r\n=2']
    Workspace(service.config_path).lessons.save(
        lesson("wait >= 60", id=str(n)).but(text=it) for n, it in enumerate(texts)
    )
    rows = csv.DictReader(io.StringIO(typed("report", "--csv")))
    written = {row["text"] for row in rows if row["group"] == "lesson"}
    assert written == {"'=1+1", "'+1", "'-1", "'@SUM(A1)", 'a,"b" =2'}
    past.run(ticket={"playbook": "<b>"})
    page = typed("report", "--html")
    assert "<b>" not in page and "&lt;b&gt;" in page


def test_a_note_that_is_not_unicode_stops_nothing(typed, past):
    past.run(incident="caf\udce9")  # as Python reads an argument in Latin-1
    assert json.loads(typed("report", "--json"))["total"]["false_greens"]["count"] == 1
    assert "T-1" in typed("list") and "T-1" in typed("export")


def test_a_lessons_record_is_the_reports_however_old_its_trials(typed, past, service, monkeypatch):
    monkeypatch.setattr("twiceshy.services.lessons._SEARCHED_RUNS", 1)
    Workspace(service.config_path).lessons.save([lesson("wait >= 60", id="a1")])
    past.run("fail interrupted pass", lessons=("a1",))
    past.run(lessons=("a1",), incident="It broke.")
    past.run(lessons=("a1",))
    past.run(lessons=("a1",))
    shown = json.loads(typed("lessons", "show", "a1", "--json"))
    assert (shown["passed"], shown["failed"]) == (3, 2)
    assert "3 trials that passed, and 2 that failed" in typed("lessons", "show", "a1")
    [reported] = json.loads(typed("report", "--json"))["lessons"]
    assert (reported["passed"]["count"], reported["applied"]) == (3, 5)


def test_eighty_columns_hold_every_figure_of_a_playbook_with_a_long_name(past):
    past.run()
    for story, tokens in (("pass", 1000), ("pass", 2000), ("fail pass", 3000)):
        past.call(
            past.run(story, ticket={"playbook": "customer-notifications-service-for-europe"}), tokens, tokens / 1000
        )
    print_scorecard(Console(file=(screen := io.StringIO()), width=80), past.scorecard())
    shown = screen.getvalue().replace("\N{EN DASH}", "-").partition("PLAYBOOK")[2]
    assert max(map(len, shown.splitlines())) <= 80 and "\N{HORIZONTAL ELLIPSIS}" not in shown
    for figure in ("(20.8-93.9%)", "1.33 over 3", "(1.00-2.77)", "(0-4,484)", "$2.00 over 3", "33.3% over 3"):
        assert figure in shown


def test_the_shape_of_an_export(typed, past, service):
    run = past.run("fail no_fix resume pass", lessons=("a1",))
    past.call(run, 10, 0.5)
    past.call(run, 10, None)
    Workspace(service.config_path).lessons.save([lesson("wait >= 60", id="a1", run_id=run.id)])
    at = "2026-01-01T00:00:00Z"
    id = {"workflow_id": "shop/staging/T-1@r1"}
    what = {"ticket": "T-1", "playbook": "shop", "environment": "staging", "revision": "r1", "filed_at": at}
    outcome = {"status": "deployed", "counts_as": "ticket", "solved_at_trial": None, "takeover": True, "incident": None}
    costs = {"stops": ["no_fix"], "wait_seconds": 60, "tokens": 20, "cost_usd": None}
    trial = {"type": "trial", **id, "started_at": at, "ended_at": None, "brain": "rules", "lessons": ["a1"]}
    trial |= {"plan": ["migrate", "deploy"], "params": {}}
    taught = {"id": "a1", "playbook": "shop", "status": "proven", "text": "wait >= 60", "rule": "wait >= 60"}
    assert list(map(json.loads, typed("export").splitlines())) == [
        {"type": "run", **id, **what, **outcome, **costs},
        trial | {"number": 1, "passed": False, "failed_step": "migrate", "error": "exited with code 1\nerror: broken"},
        trial | {"number": 2, "passed": True, "failed_step": None, "error": None},
        {"type": "lesson", **id, **taught, "created_at": at},
    ]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_store_is_counted_and_exported_whole(typed, service, release, monkeypatch):
    monkeypatch.setattr("twiceshy_core.store.export._PAGE", 2)
    (service.folder / ".twiceshy").mkdir()
    (service.folder / ".twiceshy/store.db").write_bytes(gzip.decompress((release / "store.db.gz").read_bytes()))
    then = json.loads((release / "store.json").read_text())
    total = json.loads(typed("report", "--json"))["total"]
    passed = [run for run in then["runs"] if run["status"] in ("deployed", "resolved")]
    assert (total["runs"], total["false_greens"]["of"]) == (len(then["runs"]), len(passed))
    types = [json.loads(line)["type"] for line in typed("export").splitlines()]
    expected = (len(then["runs"]), sum(len(run["trials"]) for run in then["runs"]), len(then["lessons"]))
    assert tuple(map(types.count, ("run", "trial", "lesson"))) == expected


@pytest.mark.heavy
@pytest.mark.parametrize("words", ["export", "report", "report --csv --since 1d", "report --html"])
async def test_a_closed_pipe_is_quiet(past, service, words, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    past.run()
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "twiceshy", *words.split(), "--config", service.config_path]
    process = await asyncio.create_subprocess_exec(*command, stdout=writer, stderr=asyncio.subprocess.PIPE)
    os.close(writer)
    assert (await process.communicate())[1] == b""


@pytest.mark.heavy
async def test_from_real_workflows_to_the_report(team, service, twiceshy):
    service.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    await team.run(1, flags={"invoices_v2": True})
    await team.run(2, flags={"invoices_v2": True})
    await team.run(3, flags={"invoices_v2": True})
    team.runs.mark_incident("T-3", Person(name="oncall", role="editor"))
    service.fail("run-migrate", "refusing to run while invoices_v2 is off")
    stuck = (await team.run(4, flags={"invoices_v2": True})).run
    service.hook("run-migrate")
    resumed = await team.answer(stuck.id, "resume")
    assert (stuck.status, resumed.run.status) == ("needs_human", "deployed")

    card = json.loads((await twiceshy("report", "--json")).out)
    counts = {
        name: (card["total"][name]["count"], card["total"][name]["of"])
        for name in ("first_try", "takeovers", "false_greens")
    }
    assert counts == {"first_try": (1, 4), "takeovers": (1, 4), "false_greens": (1, 4)}
    assert (card["total"]["trials_to_success"]["value"], card["total"]["wait_seconds"]["of"]) == (1.5, 1)
    learned = card["lessons"][0]
    tried = len(resumed.trials)
    assert (learned["rule"], learned["applied"]) == ("flags before migrate", 3 + tried)
    assert (learned["passed"]["count"], learned["came_back"]["count"]) == (3, tried - 1)
