"""Where a ticket came from, and so where its outcome goes."""

from twiceshy_core.model import Model


class Origin(Model):
    tracker: str
