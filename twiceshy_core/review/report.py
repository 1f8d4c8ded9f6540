"""A review in a few lines of plain text, for e-mail and Slack."""

from collections.abc import Sequence

from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import Proposal

_MOST = 10


def subject(review: Review) -> str:
    made = len(review.proposals)
    outcome = f"{made or 'no'} new proposal{'' if made == 1 else 's'}" if review.status == "done" else review.status
    return f"twiceshy review of {review.started_at:%Y-%m-%d}: {outcome}"


def paragraphs(review: Review, proposals: Sequence[Proposal], public_url: str | None) -> list[str]:
    site = (public_url or "").rstrip("/")
    said = [review.says]
    for each in proposals:
        where = f"{site}/proposals/{each.id}" if site else f"twiceshy proposals show {each.id}"
        lead = f"{each.kind.replace('_', ' ').capitalize()}, {each.status}: {each.title}"
        said.append(f"{lead}\n{each.rationale}\nBacktest: {each.backtest.says}\n{where}")
    failed = [each for each in review.follow_ups if each.verdict == "did_not_work"]
    said += [f"Applied, but it did not work: {each.title}\n{each.says}" for each in failed[:_MOST]]
    return [*said, f"{site}/reviews" if site else f"twiceshy reviews show {review.id}"]
