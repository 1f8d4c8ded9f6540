"""A person's word that a known bad revision or a known failure no longer holds."""

from datetime import datetime

from twiceshy_core.model import Model


class Clearing(Model):
    by: str
    at: datetime
    note: str = ""

    def __str__(self) -> str:
        return f"cleared by {self.by} at {self.at:%Y-%m-%d %H:%M} UTC" + (f": {self.note}" if self.note else "")
