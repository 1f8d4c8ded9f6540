"""The report's figures, and the export."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from twiceshy.api.operation import Call, Limit, operation
from twiceshy_core.measures.figures import Scorecard
from twiceshy_core.measures.scope import Period
from twiceshy_core.measures.tally import Tally
from twiceshy_core.model import Model

if TYPE_CHECKING:
    from twiceshy.services.local import Services


class PlottedReport(Model):
    card: Scorecard
    latest: list[Tally]


@operation("GET /report", "viewer", stable=True)
def show_report(
    call: Call, playbook: str = "", environment: str = "", since: str = "", by: Period | None = None
) -> Scorecard:
    """What `twiceshy report --json` prints. `since` is a date, or a span such as 30d."""
    count_runs(call.services)
    return call.services.reports.scorecard(playbook, environment, since, by)


@operation("GET /report/plots", "viewer")
def show_plotted_report(
    call: Call, playbook: str = "", environment: str = "", since: str = "", by: Period | None = None, runs: Limit = 40
) -> PlottedReport:
    """The report, with the latest runs that its page plots."""
    card = show_report.run(call, playbook, environment, since, by)
    return PlottedReport(card=card, latest=call.services.reports.latest(card.scope, runs))


@operation("GET /export", "viewer", stable=True)
def export_history(call: Call) -> Iterator[dict[str, Any]]:
    """What `twiceshy export` prints: every run, trial and lesson, one to a line."""
    return call.services.reports.export()


def count_runs(services: "Services") -> None:
    """All of them, however many have changed."""
    if (uncounted := services.reports.uncounted()) > 5000:
        logging.getLogger("twiceshy").warning("Counting %s runs. This is needed only once.", f"{uncounted:,}")
    services.reports.count_all()
