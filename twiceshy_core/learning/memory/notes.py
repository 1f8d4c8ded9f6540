"""What a prompt carries of all that has been learned."""

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model

MAX_LESSONS = 20


class Notes(Model):
    """At most `MAX_LESSONS` lessons in all."""

    addendum: tuple[Lesson, ...] = ()
    """The playbook's proven lessons that bind this ticket, oldest first. If there are too many, the most relevant."""
    advice: tuple[Lesson, ...] = ()
    """Lessons of any playbook that resemble this ticket or its last failure, best first. They bind nothing."""
    scratchpad: tuple[Lesson, ...] = ()
    """This run's newest lessons, oldest first, refuted ones too."""
    earlier: str = ""
    """A summary of this run's older lessons."""
