"""A shell script that Claude drafted for a step that the playbook lacks."""

import re

from twiceshy_core.config.fields import Command
from twiceshy_core.config.placeholders import escape
from twiceshy_core.model import Model

MAX_CHARACTERS = 2500  # so that the UI and Slack show all of what is to be approved


class Script(Model):
    name: str
    about: str
    text: str

    @property
    def command(self) -> Command:
        """The ticket reaches the script as variables, so the approved text is the text that runs."""
        variables = ("REVISION={revision}", "ENVIRONMENT={environment}", "TICKET={ticket}")
        return ("env", *variables, "sh", "-eu", "-c", escape(self.text))


def objection(text: str) -> str | None:
    """Why a person could not judge this text by reading it, if they could not."""
    if not text.strip() or len(text) > MAX_CHARACTERS:
        return f"a script takes 1 to {MAX_CHARACTERS} characters"
    if re.search(r"[^\t\n -~]|```", text):
        return "a script may hold only printable ASCII, and no Markdown fence"
    return None
