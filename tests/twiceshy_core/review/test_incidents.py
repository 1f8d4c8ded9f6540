"""Proposals for a smoke check, after an incident."""

import pytest

from tests.support.samples import NOW, PLAYBOOK
from tests.twiceshy_core.review.history import Past, tried
from twiceshy_core.review.incidents import Answer, IncidentReadings, paths_in_logs, paths_in_note
from twiceshy_core.store.incidents import Incidents


@pytest.mark.parametrize(
    ("note", "paths"),
    [
        ("GET /checkout answers 500, and so does `/cart?items=2`.", ["/checkout", "/cart?items=2"]),
        ("broken (/api/v2/tax.json), see http://127.0.0.1:1/orders/7.", ["/api/v2/tax.json", "/orders/7"]),
        ("see https://elsewhere.test/admin and //elsewhere.test/x, read/write is 50/50 / worse", []),
        ("/a/../admin /%2e%2e/admin /{revision} /$(reboot) /x;reboot /@elsewhere.test /y?token=[redacted]", []),
    ],
)
def test_a_note_gives_only_plain_paths_under_the_environments_own_url(note, paths):
    assert paths_in_note(note, PLAYBOOK) == paths


def test_the_logs_give_only_the_gets_that_failed():
    logs = """10.0.0.1 - - [01/Jan/2026:10:00:00] "GET /checkout?user=7 HTTP/1.1" 500 12
10.0.0.1 - - [01/Jan/2026:10:00:01] "POST /orders HTTP/1.1" 500 12
10.0.0.1 - - [01/Jan/2026:10:00:01] "GET /items/503 HTTP/1.1" 200 12
10.0.0.1 - - [01/Jan/2026:10:00:01] "GET /logout HTTP/1.1" 200 512
level=error method=GET path=/cart status=503
{"method": "GET", "path": "/tax", "status": 502}
[GIN] 2026/01/01 - 10:00:02 | 500 | 1.2ms | 10.0.0.1 | GET "/search"
"""
    assert paths_in_logs(logs) == ["/search", "/tax", "/cart", "/checkout"]


def study(office, *answers, paths=("/checkout",)):
    """An answer is its environment, whether the revision is the bad one, and the status."""
    with Past(office.workspace) as past:
        run_id = past.run(tried())
    office.workspace.runs.save(office.workspace.runs.get(run_id).but(incident="marked by sam"))
    given = tuple(
        Answer(
            path=paths[-1], environment=place, revision="r2" if is_bad else "r1", is_bad=is_bad, status=status, at=NOW
        )
        for place, is_bad, status in answers
    )
    Incidents(office.workspace.database).save(IncidentReadings(run_id=run_id, since=NOW, paths=paths, answers=given))
    review = office.study()
    [finding] = review.findings
    return finding, [office.proposal(id) for id in review.proposals]


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([("staging", True, 500)], "waits until it can be tried on a good revision"),
        ([("staging", True, 500), ("production", False, 200)], "waits until it can be tried on a good revision"),
        ([("staging", True, 200), ("staging", False, 200)], "does not fail on the bad revision"),
        ([("staging", True, 500), ("staging", False, 200), ("production", False, 401)], "fails on a good revision too"),
    ],
)
def test_a_check_that_does_not_tell_the_two_revisions_apart_is_not_proposed(office, answers, reason):
    finding, proposals = study(office, *answers)
    assert reason in finding.reason
    assert not proposals


def test_a_check_that_never_met_the_bad_revision_says_so_wherever_it_is_shown(office):
    _, [proposal] = study(office, ("staging", False, 200), paths=("/unasked", "/checkout"))
    assert proposal.title == "Add GET /checkout to billing's smoke test (not verified on the bad revision)"
    assert (proposal.backtest.verdict, proposal.backtest.intercepted) == ("not_enough_evidence", 0)
    assert proposal.backtest.says.startswith("Not verified")
    assert "never tried on the bad revision" in proposal.diff


def test_a_pending_check_says_so_once_a_good_revision_has_failed_it(office):
    _, [proposal] = study(office, ("staging", True, 500), ("staging", False, 200))
    store = Incidents(office.workspace.database)
    [readings] = store.all().values()
    store.save(readings.with_answers([readings.answers[-1].but(status=404)]))
    office.study()
    assert "fails on a good revision too: r1 answered 404" in office.proposal(proposal.id).rationale


def test_an_incident_that_names_no_path_is_told_what_would_help(office):
    assert "Mark it again with a note" in study(office, paths=())[0].reason
