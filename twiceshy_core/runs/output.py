"""What a run's commands printed, and how it is shown."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from twiceshy_core.model import Model


class Label(Model):
    """Whose output a command's is."""

    run_id: str
    trial: str
    """Such as "trial 2" or "rehearsal 1"."""
    target: str | None = None


class Piece(Model):
    """Some whole lines of one command's redacted output. A command's first piece has none, nor has its last."""

    run_id: str
    command: str
    """An id that its pieces share."""
    heading: str
    started_at: datetime
    index: int
    offset: int
    """How many bytes the command had printed before."""
    text: str = ""
    ending: str = ""


class Output(Model):
    """A stretch of a run's output."""

    pieces: tuple[Piece, ...] = ()
    cursor: int = 0
    """Where the next stretch begins."""
    more: bool = False
    """Whether the stretch is not all that there is."""
    missing: str = ""
    """A sentence that says why some or all of the output is gone."""


class RunOutput(Output):
    workflow_id: str
    status: str
    goes_on: bool
    """False once the run has ended, or cannot move until a person acts."""
    standing: str
    """The same, in a sentence."""


class Passage(Model):
    kind: Literal["heading", "text", "note"]
    text: str


class Transcript:
    """Puts pieces under their headings, and says where something was cut. It remembers what it has been given."""

    def __init__(self, *, from_start: bool = True) -> None:
        self._from_start = from_start
        self._command = ""
        self._reached: dict[str, int] = {}

    def of(self, pieces: Iterable[Piece]) -> Iterator[Passage]:
        for piece in pieces:
            if piece.command != self._command:
                when = "continued" if piece.command in self._reached else f"{piece.started_at:%Y-%m-%d %H:%M:%S} UTC"
                yield Passage(kind="heading", text=f"{piece.heading} ({when})")
            if (cut := piece.offset - self._reached.get(piece.command, 0 if self._from_start else piece.offset)) > 0:
                yield Passage(kind="note", text=f"about {-(-cut // 1000):,} KB of output was cut here")
            if piece.text:
                yield Passage(kind="text", text=piece.text)
            if piece.ending:
                yield Passage(kind="note", text=piece.ending)
            self._command = piece.command
            self._reached[piece.command] = piece.offset + len(piece.text.encode())


def as_text(passage: Passage) -> str:
    return {"heading": "==> {}\n", "text": "{}", "note": "[{}]\n"}[passage.kind].format(passage.text)
