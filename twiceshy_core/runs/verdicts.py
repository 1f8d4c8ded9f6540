"""What a precheck found."""

from typing import Literal

from twiceshy_core.model import Model


class Verdict(Model):
    name: str
    result: Literal["passed", "failed", "unknown"]
    """`unknown`: it could not tell, which neither stops a trial nor counts as a pass."""
    cause: str = ""
    """Why it failed, or could not tell."""
    output: str = ""
    """What a tool or the database said."""
    advice: str = ""
    """The next command, in a sentence."""
