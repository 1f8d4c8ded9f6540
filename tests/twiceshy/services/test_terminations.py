"""With no worker up, only whoever is about to show a run can notice that it was terminated."""

import pytest

from tests.support.samples import NOW
from tests.support.team import eventually
from tests.twiceshy.server.pages.samples import stored_run
from twiceshy.api.history import list_run_views, show_run_view
from twiceshy.api.operation import Call
from twiceshy.api.status import show_status
from twiceshy.services import terminations
from twiceshy.services.local import Services
from twiceshy_core.config.users import Person
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial


@pytest.fixture
def ask(team, shared_temporal):
    return lambda request: request.run(Call(Services(team.workspace), Person(name="oncall", role="viewer")))


async def terminated(team, number):
    run_id = await team.submit(number, worker=False)
    await team.client.get_workflow_handle(run_id).terminate()
    return run_id


async def test_list_status_and_show_each_find_out(team, ask, monkeypatch):
    await terminated(team, 1)
    assert [each.run["status"] for each in ask(list_run_views())] == ["aborted"]
    await terminated(team, 2)
    assert [each.runs for each in ask(show_status())] == [()]

    run_id = await terminated(team, 3)
    team.workspace.runs.save(team.report(run_id).run.but(status="running", finished=("migrate",)))
    team.workspace.runs.save_trial(run_id, Trial(number=1, plan=Plan(steps=("migrate", "deploy")), started_at=NOW))
    shown = ask(show_run_view("t-3"))
    assert (shown.status, shown.trials) == ("aborted", (("Trial 1", "migrate → deploy: interrupted after migrate"),))

    monkeypatch.setattr(terminations, "_ONE_BY_ONE", 0)  # as with many open runs
    await terminated(team, 4)
    await eventually(lambda: not ask(show_status())[0].runs)


async def test_a_run_that_this_server_has_never_heard_of_is_left_alone(team, ask):
    stored_run(team.workspace, "T-1", "running")
    assert ask(show_run_view("T-1")).status == "running"
