"""The config's `slack` section."""

from datetime import timedelta

from pydantic import Field

from twiceshy_core.config.fields import Duration, Identifier, Section, Url

_LONGEST_SILENCE = timedelta(days=7)


class SlackSettings(Section):
    channel: str = Field(min_length=1)
    """A channel's name, in quotes, or its id."""
    base_url: Url = "https://slack.com/api/"
    token_env: Identifier = "SLACK_BOT_TOKEN"
    """The environment variable that holds the bot token."""
    app_token_env: Identifier | None = None
    """The environment variable that holds the app-level token. It turns on buttons, over Socket Mode."""
    signing_secret_env: Identifier | None = None
    """The environment variable that holds the signing secret. It turns on buttons, at /webhooks/slack."""
    remind_after: Duration = timedelta(minutes=30)
    """A wait for a person is raised again after this long, then less and less often. With 0s it is not."""

    @property
    def has_buttons(self) -> bool:
        return bool(self.app_token_env or self.signing_secret_env)

    def reminders(self, waited: timedelta) -> tuple[timedelta | None, timedelta | None]:
        """How far into a wait the latest reminder fell due, and the next one will."""
        last = None
        due = self.remind_after
        while due and due <= waited:
            last = due
            due = due + min(due, max(_LONGEST_SILENCE, self.remind_after))
        return last, due or None
