"""The config's `review` section."""

from twiceshy_core.fields import Written


class ReviewSettings(Written):
    enabled: bool = True
