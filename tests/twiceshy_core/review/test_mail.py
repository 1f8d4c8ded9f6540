import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from activities.review.reports import ReportDelivery, Reports
from tests.support.certificates import self_signed
from tests.support.components import free_port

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
