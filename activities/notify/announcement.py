"""What a run hands to Slack or a tracker, which reads the rest from the store."""

from datetime import timedelta

from twiceshy_core.model import Model


class Announcement(Model):
    run_id: str
    problem: str | None = None
    """Why it will not be taken."""
    again_in: timedelta | None = None
    """When to announce once more, if there is no news before then."""
