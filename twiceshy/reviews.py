"""What every way in can do about reviews."""

from twiceshy.desk import Desk


class Reviews:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def keep_scheduled(self) -> None:
        """A standing worker calls this as it starts."""
