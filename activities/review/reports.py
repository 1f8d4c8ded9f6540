"""Sends a review's report by e-mail, and to owners in Slack."""

import asyncio
from html import escape

from temporalio import activity

from activities.notify.announcer import slack_client
from activities.review.mail import mail
from activities.review.stages import Stage
from twiceshy_core.model import Model
from twiceshy_core.review import report
from twiceshy_core.review.findings import Review
from twiceshy_core.workspace import Workspace

_SECTION = 800  # Slack takes about 13,000 characters in a message's blocks
_SECTIONS = 13


class ReportDelivery(Model):
    review_id: str
    owner: str | None = None
    """The user whom it goes to in Slack. Without one it is the e-mail."""


class Deliveries(Model):
    each: tuple[ReportDelivery, ...]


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
        return Deliveries(each=tuple(ReportDelivery(review_id=stage.review_id, owner=place) for place in places))

    @activity.defn
    async def send_report(self, delivery: ReportDelivery) -> Stage:
        """Answers with a problem that will not pass, and raises one that may."""
        review, said = await asyncio.to_thread(self._report, delivery.review_id)
        if delivery.owner:
            problem = await self._dm(delivery.owner, review, said)
        else:
            problem = await asyncio.to_thread(lambda: mail(self._workspace.review_settings(), review, said))
        return Stage(review_id=review.id, problem=problem and self._workspace.redact(problem)[:300])

    @activity.defn(no_thread_cancel_exception=True)
    def note_undelivered(self, stage: Stage) -> None:
        activity.logger.error("A review's report was not delivered. %s", stage.problem)
        review = self._workspace.reviews.get(stage.review_id)
        self._workspace.reviews.save(review.but(undelivered=tuple(dict.fromkeys([*review.undelivered, stage.problem]))))

    def _report(self, review_id: str) -> tuple[Review, list[str]]:
        review = self._workspace.reviews.get(review_id)
        own = [each for each in self._workspace.proposals.all() if each.id in (*review.proposals, *review.applied)]
        proposals = self._workspace.proposals_now(own)
        return review, report.paragraphs(review, proposals, self._workspace.config.public_url)

    async def _dm(self, owner: str, review: Review, said: list[str]) -> str | None:
        if not (client := slack_client(self._workspace)):
            return "the bot token is not set"
        from activities.notify.channel import refusal_of  # slow to import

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

        async def send() -> None:
            opened = await client.conversations_open(users=self._workspace.slack_owners[owner])
            await client.chat_postMessage(
                channel=opened["channel"]["id"], text=texts[0], blocks=blocks, unfurl_links=False
            )

        refusal = await refusal_of(send())
        return refusal and f"Slack answered {refusal}; check that the token has the im:write scope, and the `slack` id"
