import json

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from activities.review.reports import ReportDelivery, Reports
from tests.support.certificates import self_signed
from tests.support.components import free_port
from tests.twiceshy_core.review.history import Past, flag_trap
from twiceshy_core.config.users import Person

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    ("security", "password", "trusted", "problem"),
    [
        ("starttls", "dummy-password", True, ""),
        ("tls", "dummy-password", True, ""),
        ("starttls", "wrong-password", True, "535"),
        ("starttls", "", True, "SMTP_PASSWORD is not set"),
        ("starttls", "dummy-password", False, "is not trusted; for a private CA"),
    ],
)
async def test_a_password_goes_only_to_a_server_that_proves_itself(
    open_office, tmp_path, monkeypatch, security, password, trusted, problem
):
    received = []
    tls, certificate = self_signed(tmp_path)
    monkeypatch.setenv("SMTP_PASSWORD", password)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(session.authenticated)
            return "250 OK"

    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"dummy-password", handled=False)

    port = free_port()
    secured = {"ssl_context": tls, "auth_require_tls": False} if security == "tls" else {"tls_context": tls}
    server = Controller(
        Mailbox(), hostname="127.0.0.1", port=port, ready_timeout=30, authenticator=authenticate, **secured
    )
    smtp = {"host": "127.0.0.1", "port": port, "security": security, "sender": "bot@example.com", "username": "bot"}
    office = open_office(review={"smtp": smtp, "email": "ops@example.com"})
    server.start()
    try:
        sent = await Reports(office.workspace).send_report(ReportDelivery(review_id=office.study().id))
    finally:
        server.stop()
    assert problem in (sent.problem or "")
    assert received == ([] if problem else [True])


async def test_a_report_reaches_a_mail_server_that_demands_starttls_and_a_login_and_each_owner_in_slack(
    service, slack, team, monkeypatch
):
    received = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            received.append((bool(session.ssl), session.auth_data.login, envelope.content.decode()))
            return "250 OK"

    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"dummy-password", handled=False, auth_data=given)

    tls, certificate = self_signed(service.folder)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("SMTP_PASSWORD", "dummy-password")
    demands = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": authenticate}
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=30, **demands)
    smtp = {"host": "127.0.0.1", "port": server.port, "sender": "bot@example.com", "username": "bot"}
    service.config["review"] = {"smtp": smtp, "email": "ops@example.com", "slack_dm": True, "apply": "auto"}
    service.config["users"] = {
        "gone": {"role": "owner", "slack": "nobody-1"},
        "lead": {"role": "owner", "slack": " u0lead"},
        "oncall": {"role": "editor", "slack": "U0CALL"},
    }
    with Past(team.workspace) as past:
        flag_trap(past, 10, playbook="shop")
    await team.start_worker()
    lead = Person(name="lead", role="owner")
    server.start()
    try:
        review = await team.services.reviews.run_now(lead)
        slack.may_open = False
        monkeypatch.setenv("SMTP_PASSWORD", "rotated-password")
        second = await team.services.reviews.run_now(lead, force=True)
    finally:
        server.stop()

    [(is_encrypted, login, mail)] = received
    assert (is_encrypted, login, ": 1 change applied automatically\r\n" in mail) == (True, b"bot", True)
    [dm] = slack.messages
    assert slack.sent_to("U0LEAD") == [dm]
    assert dm["text"].endswith("1 change applied automatically") and "flags before migrate" in json.dumps(dm["blocks"])
    assert [each.partition(";")[0] for each in review.undelivered] == ["Slack to gone: Slack answered user_not_found"]
    assert "check review.smtp.username and SMTP_PASSWORD" in second.undelivered[0]
    assert "Slack to lead: Slack answered missing_scope" in second.undelivered[-1]
