"""A review's report, by e-mail."""

import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import format_datetime

from temporalio.exceptions import ApplicationError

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
        words = error.smtp_error.decode(errors="replace") if isinstance(error.smtp_error, bytes) else ""
        answered = f"the server answered {error.smtp_code} {words}"
        if error.smtp_code < 500:
            raise ApplicationError(answered) from None
        is_login = isinstance(error, smtplib.SMTPAuthenticationError)
        return f"{answered}; check review.smtp.username and {smtp.password_env}" if is_login else answered
    except smtplib.SMTPRecipientsRefused as error:
        refused = list(error.recipients)
        if any(status < 500 for status, _ in error.recipients.values()):
            raise ApplicationError(f"the server would not yet take mail for {', '.join(refused)}") from None
    except ssl.SSLCertVerificationError:
        return f"the certificate of {smtp.host} is not trusted; for a private CA, set SSL_CERT_FILE"
    except (smtplib.SMTPNotSupportedError, ssl.SSLError):
        wanted = f"{smtp.security} with a login" if smtp.username else smtp.security
        return f"{smtp.host}:{smtp.port} does not offer {wanted}; check review.smtp"
    except OSError:
        raise ApplicationError(f"{smtp.host}:{smtp.port} did not answer as a mail server; check review.smtp") from None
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
