import json
import os
from pathlib import Path

import pytest

from tests.support.github import deployment_event, issue_event
from tests.support.jira import DEVELOPER, jira_event
from twiceshy_core.config.settings import Config
from twiceshy_core.intake import succession
from twiceshy_core.intake.delivery import Ignored, Withdrawn
from twiceshy_core.intake.github import NOT_THEIRS, GitHubRules
from twiceshy_core.intake.jira import JiraRules
from twiceshy_core.runs import protection
from twiceshy_core.runs.records import Run
from twiceshy_core.text.redaction import Redactor

BODY = "playbook: shop\nenvironment: Staging\nrevision: r1"
SHOP = {
    "environments": {"staging": {}, "production": {}},
    "deploy": {"run": ["true"]},
    "smoke": {"checks": [{"run": ["true"]}]},
}
USERS = {"oncall": {"role": "editor", "github": "On-Call", "jira": "1"}, "auditor": {"github": "reads", "jira": "2"}}
LABELLED = {"label": {"name": "deploy"}}
PERSONAL = {"repository": {"full_name": "team/shop", "owner": {"login": "team", "type": "User"}}}


def read(event, playbooks=("shop",), **settings):
    is_jira = "webhookEvent" in event
    intake = {"jira": {"status": "ready"} | settings} if is_jira else {"github": settings}
    config = Config.model_validate({"playbooks": dict.fromkeys(playbooks, SHOP), "users": USERS, "intake": intake})
    rules = JiraRules if is_jira else GitHubRules
    return rules(config.intake.jira or config.intake.github, config, Redactor.of({})).read(event)


def verdict(event, **settings):
    try:
        delivery = read(event, **settings)
    except Ignored as why:
        return "withdrawn" if isinstance(why, Withdrawn) else "ignored"
    if unverified := [login for login in (delivery.unverified_sender, delivery.unverified_author) if login]:
        return f"verify {' and '.join(unverified)}"
    return "refused" if delivery.question == NOT_THEIRS else delivery.question or f"by {delivery.by}"


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (issue_event(BODY), "by developer"),
        (issue_event(BODY, "edited") | {"changes": {"body": {"from": ""}}}, "by developer"),
        (issue_event(BODY, "labeled", sender="colleague") | LABELLED, "verify colleague"),
        (issue_event(BODY, association="MEMBER"), "verify developer"),
        (issue_event(BODY, association="COLLABORATOR"), "verify developer"),
        (issue_event(BODY, "labeled", association="COLLABORATOR", sender="colleague") | PERSONAL, "by colleague"),
        (issue_event(BODY, association="CONTRIBUTOR") | PERSONAL, "verify developer"),
        (issue_event(BODY, author="on-call", association="NONE"), "by oncall"),
        (issue_event(BODY, "labeled", author="stranger", association="NONE") | LABELLED, "verify stranger"),
        (
            issue_event(BODY, "labeled", author="stranger", association="NONE", sender="team") | LABELLED,
            "verify stranger",
        ),
        (issue_event(BODY, "edited", sender="stranger"), "verify stranger"),
        (issue_event(BODY, author="reads"), "ignored"),
        (issue_event(BODY, "labeled", author="reads", sender="on-call") | LABELLED, "refused"),
        (issue_event(BODY, author="team", association=None), "by team"),
        (issue_event(BODY, "label_updated", association=None, sender="colleague"), "verify colleague and developer"),
        (issue_event(BODY, "labeled") | {"label": {"name": "bug"}}, "ignored"),
        (issue_event(BODY, "edited") | {"changes": {"title": {"from": "x"}, "added_labels": None}}, "ignored"),
        (issue_event(BODY, "edited") | {"comment": {"body": "twiceshy's own"}}, "ignored"),
        (issue_event(BODY, "assigned"), "ignored"),
        (issue_event(BODY, "closed", state="closed"), "withdrawn"),
        (issue_event(BODY, "deleted"), "withdrawn"),
        (issue_event(BODY, "unlabeled", labels=[]), "withdrawn"),
        (issue_event(BODY, "unlabeled"), "ignored"),
        (issue_event(BODY, labels=None), "ignored"),
        (issue_event(BODY, "edited", state="closed"), "ignored"),
        (issue_event(BODY, pull_request={"merged": False}), "ignored"),
        (issue_event("playbook: shop\nrevision: r1"), "Which environment? Add:\nenvironment: <staging or production>"),
        (deployment_event(), "by developer"),
        (deployment_event(task="deploy:migrations"), "ignored"),
        (deployment_event(environment="github-pages"), "ignored"),
        (deployment_event() | {"workflow_run": {"id": 1}}, "ignored"),
        (deployment_event() | {"deployment_status": {"state": "success"}}, "ignored"),
        (deployment_event(payload={"playbook": "shpo"}), "unknown playbook 'shpo'; did you mean 'shop'?"),
        (jira_event(BODY), "by Developer"),
        (jira_event(BODY, old_status="To Do", user={"accountId": "1"}), "by oncall"),
        (jira_event(BODY, old_status="To Do", user={"accountId": "2"}), "ignored"),
        (jira_event(BODY, old_description="", user=DEVELOPER | {"accountType": "customer"}), "ignored"),
        (jira_event(BODY, status="Done", old_status="Ready"), "withdrawn"),
        (jira_event(BODY, status="Done", old_status="To Do"), "ignored"),
        (jira_event(BODY) | {"webhookEvent": "jira:issue_deleted"}, "withdrawn"),
        (jira_event(BODY, old_assignee=None), "ignored"),
        (jira_event(BODY) | {"webhookEvent": "jira:issue_updated", "changelog": None}, "ignored"),
    ],
)
def test_whose_event_asks_for_what(event, expected):
    assert verdict(event) == expected


def test_an_issues_author_asked_for_it_as_much_as_whoever_made_it_a_ticket():
    on_jira = jira_event(BODY, old_status="To Do")
    on_jira["issue"]["fields"]["creator"] = {"accountId": "1"}
    on_github = issue_event(BODY, "labeled", author="on-call", sender="Developer") | LABELLED
    for delivery in map(read, (on_github, on_jira)):
        assert protection.requesters(delivery.by, delivery.origin, [], {}) == ("Developer", "oncall")


def test_only_users_can_be_allowed():
    for event in (issue_event(BODY, association="OWNER"), deployment_event(), jira_event(BODY)):
        assert verdict(event, allow="users") == "ignored"
    assert verdict(issue_event(BODY, author="on-call"), allow="users") == "by oncall"


def test_with_a_token_even_a_persons_collaborator_is_looked_up():
    assert verdict(issue_event(BODY, association="COLLABORATOR") | PERSONAL, token_env="TOKEN") == "verify developer"


def test_jira_data_center_is_refused_by_name():
    with pytest.raises(Ignored, match="Jira Data Center"):
        read(jira_event(BODY, user={"name": "developer", "key": "JIRAUSER10000", "displayName": "Developer"}))


def test_a_gitea_login_is_never_looked_up_on_github():
    assert verdict(issue_event(BODY, association=None), token_env="TOKEN") == "ignored"


def test_jiras_label_counts_when_it_is_added():
    def changed(old):
        return verdict(jira_event(BODY, status="To Do", labels=["a", "ship"], old_labels=old), label="Ship")

    assert (changed("a shipped"), changed("ship")) == ("by Developer", "ignored")


def edit(revision, minute):
    return issue_event(BODY.replace("r1", revision), "edited", updated_at=f"2026-01-01T00:{minute:02}:00Z")


def moved(revision, minute):
    return jira_event(BODY.replace("r1", revision), old_status="To Do") | {"timestamp": f"17000000{minute:02}000"}


@pytest.mark.parametrize(
    ("earlier", "event", "revision", "question"),
    [
        ([edit("r1", 1)], edit("r2", 2), "r2", ""),
        ([edit("r1", 1)], edit("r2", 1), "r2", ""),
        ([edit("r2", 2)], edit("r2", 1), "r2", ""),
        ([edit("r1", 1), edit("r3", 3)], edit("r2", 2), None, ""),
        ([edit("r1", 1), edit("r2", 2)], edit("r1", 1), None, ""),
        ([edit("r1", 1), edit("r2", 2)], edit("r1", 3), None, "Give this one a new `id`"),
        ([moved("r2", 2)], moved("r1", 1), None, ""),
        ([moved("r1", 1)], moved("r2", 2), "r2", ""),
        ([moved("r1\nid: A", 1)], jira_event(f"{BODY}\nid: B", old_description=""), None, "into its status again"),
    ],
)
def test_an_event_is_judged_by_its_issues_earlier_runs(earlier, event, revision, question):
    runs = [Run(id="run", lock="shop", ticket=each.ticket, origin=each.origin) for each in map(read, earlier)]
    delivery = succession.after(runs, read(event))
    assert (delivery.ticket and delivery.ticket.revision, bool(delivery.question)) == (revision, bool(question))
    assert question in delivery.question


def test_a_deployments_payload_overrides_its_defaults():
    ticket = read(deployment_event(payload='{"Revision": 1.10, "web_url": "x"}'), playbooks=("cart", "shop")).ticket
    assert (ticket.id, ticket.playbook, ticket.revision) == ("team/shop/deployments/7", "shop", "1.10")


def test_a_secret_in_an_issue_goes_no_further():
    secret = "xoxb-" + "1234567890" * 2
    for body in (f"{BODY}\nUse {secret}", f"{BODY}\nrevision: {secret}", BODY.replace("r1", secret)):
        assert secret not in read(issue_event(body)).model_dump_json()


@pytest.mark.parametrize(
    ("name", "settings", "id"),
    [
        ("github-issues-opened", {"label": "bug"}, "Codertocat/Hello-World#1"),
        ("github-issues-opened-with-empty-body", {"label": "bug"}, "Codertocat/Hello-World#1"),
        ("github-issues-labeled", {"label": "bug"}, "Codertocat/Hello-World#1"),
        ("github-issues-edited", {"label": "bug"}, "Codertocat/Hello-World#1"),
        ("github-deployment", {}, "Codertocat/Hello-World/deployments/145988746"),
        ("github-ping", {}, None),
        ("jira-issue-created", {"status": "to do"}, "TES-41"),
        ("jira-issue-created-no-description", {"label": "test-label"}, "TES-41"),
        ("jira-issue-updated-labels", {"label": "sad"}, "TES-41"),
        ("jira-issue-updated-labels", {"label": "test-label"}, None),
        ("jira-issue-updated-started-working", {"status": "In Progress"}, "TES-41"),
        ("jira-issue-updated-started-working", {"status": "To Do"}, None),
    ],
)
def test_real_envelopes(name, settings, id):
    if not (shared := os.environ.get("SHARED_DATA")):
        pytest.skip("SHARED_DATA is not set")
    event = json.loads(Path(shared, "webhooks", f"{name}.json").read_text())
    if not id:
        assert verdict(event, **settings) == ("withdrawn" if "status" in settings else "ignored")
        return
    if issue := event.get("issue"):
        assert verdict(event, **settings).startswith("Which playbook and environment and revision?")
        issue.get("fields", issue).update(body=BODY, description=BODY)
    delivery = read(event, **settings)
    assert (delivery.ticket.id, delivery.is_unverified) == (id, False)


@pytest.mark.parametrize("padding", [0, 20, 60, 180, 290])
@pytest.mark.parametrize(
    "written",
    [
        "playbook: shop\nenvironment: staging\nrevision: {}",
        BODY + "\nrevision: {}",
        BODY + "\nid: {}",
        "playbook: {}\nenvironment: staging\nrevision: r1",
        BODY + "\nflags: {}",
        BODY + "\nflags:\n\n{}: on",
        "```\n" + BODY + '\nid: "x\\n{}"\n```',
        "```\n" + BODY + "\nflags:\n  {}: maybe\n```",
    ],
)
def test_a_question_quotes_no_part_of_a_secret(written, padding):
    delivery = read(issue_event(written.format(f"{'x' * padding} ghp_{'Ab3' * 12} !".strip())))
    assert "Ab3" not in (delivery.question or delivery.ticket.description)
