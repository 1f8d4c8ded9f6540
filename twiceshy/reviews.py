"""What every way in can do about reviews. Methods that need no Temporal are in `Library`."""

from collections.abc import Mapping
from datetime import datetime

from twiceshy.desk import Desk
from twiceshy.library import Library
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.review.settings import ReviewSettings
from twiceshy_core.users import Person


class Reviews(Library):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.workspace)
        self._client = desk.engine.client

    async def run_now(self, by: Person, *, force: bool = False) -> Review:
        """Run a review, or join the one that is running, and wait for it. `force` runs it with too few new runs."""
        raise NotImplementedError

    async def apply(self, id: str, by: Person, note: str = "") -> Proposal:
        """Run `ApplyWorkflow`, and wait for it."""
        raise NotImplementedError

    async def revert(self, id: str, by: Person, note: str = "") -> Proposal:
        """Put back what an applied proposal replaced, as a new version."""
        raise NotImplementedError

    async def change_settings(self, changes: Mapping[str, object], by: Person) -> ReviewSettings:
        """For owners. Keys are from `ADJUSTABLE`, values may be text, and None goes back to the config's value."""
        raise NotImplementedError

    async def next_review(self) -> datetime | None:
        """None while the schedule is paused, or before a worker has made it."""
        return None

    async def keep_scheduled(self) -> None:
        """A standing worker calls this as it starts."""
