"""Reading runs. `show` must start quickly, so what is slow to import is imported where it runs."""

from twiceshy.api.operation import Call, Limit, Offset, looking_up, operation
from twiceshy.api.views import ListedRun, RunView


@operation("GET /run-views", "viewer")
def list_run_views(call: Call, limit: Limit = 20, offset: Offset = 0) -> list[ListedRun]:
    """Runs as `twiceshy list` shows them."""
    from twiceshy.services.run_json import as_json

    return [
        ListedRun(started=f"{each.attempts[0].started_at:%Y-%m-%d %H:%M}" if each.attempts else "", run=as_json(each))
        for each in call.services.runs.latest(limit, offset)
    ]


@operation("GET /run-views/{id:path}", "viewer")
def show_run_view(call: Call, id: str) -> RunView:
    """A run as `twiceshy show` words it."""
    from twiceshy.api.viewing import view

    runs = call.services.runs
    with looking_up():
        runs.notice_terminated(id)
        report = runs.report(id)
    return view(report, call.by.name).but(outdated=runs.outdated(report.run))


@operation("GET /warnings", "viewer")
def list_warnings(call: Call) -> list[str]:
    """A sentence for each environment that is locked or in doubt."""
    environments = call.services.environments
    return [str(each) for each in (*environments.locks(), *environments.doubts())]
