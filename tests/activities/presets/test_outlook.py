"""What the prechecks make of a migration tool's failure, and of a database that cannot be asked."""

import pytest

from activities.presets.outlook import Outlook, cause_of
from activities.presets.tool import Failed
from twiceshy_core.config.presets.calls import Call

IN_AN_IMAGE = Call("alembic", "inspect", (("via", "docker"), ("tool", "alembic")))
PULLING = "Unable to find image 'billing:2' locally\n"


@pytest.mark.parametrize(
    ("said", "failed"),
    [
        (f"{PULLING}docker: Error response from daemon: manifest unknown.", ["revision"]),
        (f"{PULLING}Traceback (most recent call last):\nModuleNotFoundError: No module named 'x'", ["migrations"]),
        ("Multiple head revisions are present: a, b", ["migrations"]),
        ("Traceback (most recent call last):\nsqlalchemy.exc.OperationalError: connection refused", []),
        ("Cannot connect to the Docker daemon", []),
    ],
)
def test_only_the_revision_and_its_files_are_blamed(said, failed):
    assert [each["name"] for each in cause_of(Failed(said), IN_AN_IMAGE) if each["result"] == "failed"] == failed


@pytest.mark.parametrize(
    ("reports", "has_gap"),
    [
        ([], True),
        ([{"dialect": "postgresql", "pending": [], "problem": "Denied"}], True),
        ([{"dialect": "mysql"}], None),
    ],
)
def test_what_could_not_be_seen_is_not_called_a_pass(reports, has_gap):
    outlook = Outlook(reports, {"a2": ()})
    assert {each["result"] for each in outlook.verdicts()} == {"unknown"}
    assert (outlook.sql and bool(outlook.sql[0]["gap"])) is has_gap
