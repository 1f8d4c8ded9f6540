"""A review's report, by e-mail."""

import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import format_datetime

from twiceshy_core.review import report
from twiceshy_core.review.findings import Review
from twiceshy_core.review.settings import ReviewSettings, Smtp


def mail(settings: ReviewSettings, review: Review, said: list[str]) -> str | None:
    """Answers with a problem that will not pass, and raises one that may."""
    if not (smtp := settings.smtp) or not settings.email:
        return None
    if smtp.username and not os.environ.get(smtp.password_env):
        return f"{smtp.password_env} is not set"
    message = EmailMessage()
    message["Subject"] = report.subject(review)
    message["From"] = smtp.sender
    message["To"] = settings.email
    message["Date"] = format_datetime(review.started_at)
    message["Auto-Submitted"] = "auto-generated"
    # A retry sends the same id, so that a mailbox shows one copy.
    message["Message-ID"] = f"<review-{review.id}@{smtp.sender.rpartition('@')[2]}>"
    message.set_content("\n\n".join(said), cte="quoted-printable")
    try:
        refused = _send(smtp, message)
    except smtplib.SMTPResponseException as error:
        if error.smtp_code < 500:
            raise
        words = error.smtp_error.decode(errors="replace") if isinstance(error.smtp_error, bytes) else ""
        return f"the server answered {error.smtp_code} {words}"
    except smtplib.SMTPRecipientsRefused as error:
        if any(status < 500 for status, _ in error.recipients.values()):
            raise
        refused = list(error.recipients)
    except (smtplib.SMTPNotSupportedError, ssl.SSLError) as error:
        return f"{error}; check review.smtp"
    return f"the server refused {', '.join(refused)}" if refused else None


def _send(smtp: Smtp, message: EmailMessage) -> list[str]:
    """The addresses that were refused."""
    trust = ssl.create_default_context()
    with (
        smtplib.SMTP_SSL(smtp.host, smtp.port, timeout=15, context=trust)
        if smtp.security == "tls"
        else smtplib.SMTP(smtp.host, smtp.port, timeout=15)
    ) as server:
        if smtp.security == "starttls":
            server.starttls(context=trust)
        if smtp.username:
            server.login(smtp.username, os.environ[smtp.password_env])
        return list(server.send_message(message))
