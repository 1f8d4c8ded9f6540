"""A review in a few lines of plain text, for e-mail and Slack."""

from collections.abc import Sequence

from twiceshy_core.measures.wording import counted
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import ProposalNow

_MOST = 10


def subject(review: Review) -> str:
    """It leads with what has already changed."""
    waiting = len(set(review.proposals) - set(review.applied))
    failed = sum(each.verdict == "did_not_work" for each in review.follow_ups)
    said: list[str] = [] if review.status == "done" else [review.status]
    said += [f"{counted(len(review.applied), 'change')} applied automatically"] if review.applied else []
    said += [f"{counted(failed, 'earlier change')} did not work"] if failed else []
    said += [counted(waiting, "new proposal")] if waiting else []
    return f"twiceshy review of {review.started_at:%Y-%m-%d}: {', '.join(said) or 'no new proposals'}"


def paragraphs(review: Review, proposals: Sequence[ProposalNow], public_url: str | None) -> list[str]:
    site = (public_url or "").rstrip("/")
    said = [review.says]
    for each in proposals:
        where = f"{site}/proposals/{each.id}" if site else f"twiceshy proposals show {each.id}"
        lead = f"{each.kind.replace('_', ' ').capitalize()}, {each.state}: {each.title}"
        proof = (
            f"It cannot be applied: {each.obstacle}" if each.state == "blocked" else f"Backtest: {each.backtest.says}"
        )
        said.append(f"{lead}\n{each.rationale}\n{proof}\n{where}")
    failed = [each for each in review.follow_ups if each.verdict == "did_not_work"]
    said += [f"Applied, but it did not work: {each.title}\n{each.says}" for each in failed[:_MOST]]
    return [*said, f"{site}/reviews" if site else f"twiceshy reviews show {review.id}"]
