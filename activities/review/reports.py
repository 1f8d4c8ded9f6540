"""Sends a review's report by e-mail, and to owners in Slack."""

import asyncio
import os
import smtplib
import ssl
from datetime import timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from html import escape

from slack_sdk.errors import SlackApiError
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities.review.studying import Stage
from activities.slack.announcer import slack_client
from activities.slack.channel import code, passes
from twiceshy_core.model import Model
from twiceshy_core.review import report
from twiceshy_core.review.findings import Review
from twiceshy_core.review.settings import Smtp
from twiceshy_core.workspace import Workspace

_SECTION = 800  # Slack takes about 13,000 characters in a message's blocks
_SECTIONS = 13


class Delivery(Model):
    review_id: str
    owner: str | None = None
    """The user whom it goes to in Slack. Without one it is the e-mail."""


class Deliveries(Model):
    each: tuple[Delivery, ...]


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def address_report(self, stage: Stage) -> Deliveries:
        settings = self._workspace.review_settings()
        if self._workspace.reviews.get(stage.review_id).status == "skipped" and not settings.notify_skipped:
            return Deliveries(each=())
        owners = self._workspace.slack_owners if settings.slack_dm else {}
        if settings.slack_dm and not owners:
            self.note_undelivered(
                stage.but(problem="Slack: it needs a `slack` section, and an owner with a `slack` id")
            )
        places = [*([None] if settings.email else []), *owners]
        return Deliveries(each=tuple(Delivery(review_id=stage.review_id, owner=place) for place in places))

    @activity.defn
    async def send_report(self, delivery: Delivery) -> Stage:
        """Answers with a problem that will not pass, and raises one that may."""
        review, said = await asyncio.to_thread(self._written, delivery.review_id)
        problem = await (
            self._dm(delivery.owner, review, said) if delivery.owner else asyncio.to_thread(self._mail, review, said)
        )
        return Stage(review_id=review.id, problem=problem and self._workspace.redact(problem)[:300])

    @activity.defn(no_thread_cancel_exception=True)
    def note_undelivered(self, stage: Stage) -> None:
        activity.logger.error("A review's report was not delivered. %s", stage.problem)
        review = self._workspace.reviews.get(stage.review_id)
        self._workspace.reviews.save(review.but(undelivered=tuple(dict.fromkeys([*review.undelivered, stage.problem]))))

    def _written(self, review_id: str) -> tuple[Review, list[str]]:
        review = self._workspace.reviews.get(review_id)
        proposals = [
            each for each in self._workspace.proposals.all() if each.id in (*review.proposals, *review.applied)
        ]
        return review, report.paragraphs(review, proposals, self._workspace.config.public_url)

    def _mail(self, review: Review, said: list[str]) -> str | None:
        settings = self._workspace.review_settings()
        if not (smtp := settings.smtp) or not settings.email:
            return None
        if smtp.username and not os.environ.get(smtp.password_env):
            return f"{smtp.password_env} is not set"
        message = EmailMessage()
        message["Subject"], message["From"], message["To"] = report.subject(review), smtp.sender, settings.email
        message["Date"], message["Auto-Submitted"] = format_datetime(review.started_at), "auto-generated"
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

    async def _dm(self, owner: str, review: Review, said: list[str]) -> str | None:
        if not (client := slack_client(self._workspace)):
            return "the bot token is not set"
        # Plain text, so that nothing from a log or a note can mention anyone. The link at a paragraph's end is kept.
        shown = [each if len(each) <= _SECTION else f"{each[: _SECTION - 300]}…{each[-299:]}" for each in said]
        texts = [report.subject(review), *shown[:-1][: _SECTIONS - 1], shown[-1]]
        blocks = [
            {"type": "section", "text": {"type": "plain_text", "text": escape(each, quote=False), "emoji": False}}
            for each in texts
        ]
        if site := self._workspace.config.public_url:
            link = f"<{escape(site.rstrip('/'), quote=False)}/reviews|Open the reviews>"
            blocks[-1] = {"type": "section", "text": {"type": "mrkdwn", "text": link}}
        try:
            opened = await client.conversations_open(users=self._workspace.slack_owners[owner])
            await client.chat_postMessage(
                channel=opened["channel"]["id"], text=texts[0], blocks=blocks, unfurl_links=False
            )
        except SlackApiError as error:
            if not passes(error):
                return code(error)
            wait = {name.lower(): value for name, value in error.response.headers.items()}.get("retry-after", "")
            raise ApplicationError(
                code(error), next_retry_delay=timedelta(seconds=int(wait)) if wait.isdigit() else None
            ) from None
        return None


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
