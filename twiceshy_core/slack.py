"""The config's `slack` section."""

from pydantic import Field

from twiceshy_core.fields import Identifier, Url, Written


class SlackSettings(Written):
    channel: str = Field(min_length=1)
    """A channel's name, in quotes, or its id."""
    base_url: Url = "https://slack.com/api/"
    token_env: Identifier = "SLACK_BOT_TOKEN"
    """The environment variable that holds the bot token."""
