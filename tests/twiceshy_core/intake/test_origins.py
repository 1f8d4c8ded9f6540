from datetime import UTC, datetime

from tests.support.samples import TICKET
from tests.support.stores import database, open_database
from twiceshy_core.intake.origin import Origin
from twiceshy_core.store.origins import runs_from
from twiceshy_core.store.runs import Runs

__all__ = ["database", "open_database"]


def test_an_issues_runs_are_found_whatever_their_ids(database):
    issue = Origin(tracker="github", repository="team/shop", key="1")
    others = (issue.but(repository="team/cart"), issue.but(key="11"), issue.but(is_deployment=True), None)
    for number, origin in enumerate((issue, *others, issue.but(as_of=datetime.now(UTC)))):
        Runs(database).admit(TICKET.but(id=f"T-{number}", description="\0"), "shop", origin=origin)
    assert [run.ticket.id for run in runs_from(database, issue)] == ["T-0", "T-5"]
