"""The two ways by which presses of Slack's buttons arrive."""

from twiceshy.server.slack.socket_mode import listen
from twiceshy.server.slack.webhook import router

__all__ = ["listen", "router"]
