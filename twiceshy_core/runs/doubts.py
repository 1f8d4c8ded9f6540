"""What a run leaves behind when its workflow vanishes while it has an environment."""

import shlex
from collections.abc import Sequence

from twiceshy_core.model import Model
from twiceshy_core.runs.ticket import Ticket


class Doubt(Model):
    run_id: str
    playbook: str
    environment: str
    lock: str

    def __str__(self) -> str:
        return (
            f"{self.playbook} {self.environment} is in doubt, because {self.run_id} vanished while it ran there. "
            "The next ticket waits until a person resumes it."
        )


def question(doubts: Sequence[Doubt], ticket: Ticket) -> str:
    vanished = " and ".join(doubt.run_id for doubt in doubts)
    return (
        f"{vanished} vanished while it had the environment. Check what it left, and that none of its commands still "
        f"runs. Then `twiceshy resume {shlex.quote(ticket.id)}` clears the doubt. "
        "If you abort this run instead, the next one asks again."
    )
