"""Redacts a program's output while it is being written. The supervisor imports this, so it imports little.

A line is judged together with the text on both sides of it, so a secret is found however the reads divide it.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import cache

from twiceshy_core.text.output import clean
from twiceshy_core.text.redaction import Redactor, blank

KEPT = 100_000  # bytes from each end of a command's output
_MARGIN = 16_000  # beside a cut, this much is read but not shown: room for the longest key
_BEHIND = 2000  # characters that have been shown, and are read again with the next
_PATIENCE = 3  # silent turns before a line that has no end is shown
_TELLING = 4  # letters and digits that count as the start of a secret
_UNFINISHED = re.compile(
    r"(?:(?:\x1b\[|\x9b)[0-?]{0,200}[ -/]?|\x1b[\]PX^_][^\x07\x1b\n]{0,2000}\x1b?|\x1b[ -/]?|\r)\Z"
)
# More of a word or a quotation might make a secret of it. A tool that says what it is waiting for ends in dots.
_SETTLED = re.compile(r"""[^"'\n]*(?:[ \t]|\.\.\.|…)""")
_LETTER = re.compile(r"[^\W_]")


class Redacting:
    """One stream. `feed` it at any rate, and call `take` at short intervals."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unread = bytearray()
        self._front = KEPT + _MARGIN
        self._dropped = 0
        self._escape = ""
        self._shown = ""
        self._held = ""
        self._silent = 0

    def feed(self, data: bytes) -> None:
        """Redaction is far slower than a pipe, so the middle of a flood is dropped unread."""
        self._unread += data
        if (excess := len(self._unread) - self._front - KEPT - _MARGIN) > 0:
            del self._unread[self._front : self._front + excess]
            self._dropped += excess

    def take(self, *, last: bool = False) -> Iterator[str | int]:
        """The lines that are now safe to show. A number stands for that many bytes which were cut."""
        unread = bytes(self._unread)
        front = self._front
        self._unread.clear()
        self._front = max(front - len(unread), _MARGIN)
        self._silent = 0 if unread else self._silent + 1
        waited = self._held.rfind("\n") + 1  # a line waits one turn, in case a secret goes on in the next
        if self._dropped:
            yield from self._cut(unread[:front], unread[front:])
            waited = 0
        else:
            self._read(unread)
        if last:
            self._held += self._decoder.decode(b"", final=True)
        yield self._show(len(self._held) if last else self._safe_end(waited))

    def _read(self, data: bytes) -> None:
        text = self._escape + self._decoder.decode(data)
        self._escape = found[0] if (found := _UNFINISHED.search(text[-2100:])) else ""
        self._held = clean(self._held + text.removesuffix(self._escape))

    def _cut(self, before: bytes, after: bytes) -> Iterator[str | int]:
        self._read(before)
        yield self._show(_boundary(self._held, len(self._held) - _MARGIN))
        cut = len(self._held) + self._dropped
        self._held = self._escape = ""
        self._dropped = 0
        self._read(after)
        start = _boundary(self._held, min(_MARGIN, len(self._held) // 2))
        self._shown = self._held[:start]
        self._held = self._held[start:]
        yield cut + start

    def _safe_end(self, waited: int) -> int:
        held = self._held
        end = max(waited, _boundary(held, len(held) - _MARGIN))
        if self._silent >= _PATIENCE:
            if self._escape == "\r":  # a progress bar has finished its line
                end = len(held)
            elif settled := _SETTLED.match(held, end):
                end = settled.end()
        if not end:
            return 0
        text = self._shown + held
        start, stop = _begun_secret(text, tuple(self._redact.secrets))
        if start >= len(self._shown) + end or any(a <= start and stop <= b for a, b in self._redact.spans(text)):
            return end
        return held.rfind("\n", 0, max(start - len(self._shown), 0)) + 1

    def _show(self, end: int) -> str:
        if not end:
            return ""
        first = len(self._shown)
        last = first + end
        text = self._shown + self._held
        spans = [(start, stop) for start, stop in self._redact.spans(text) if start < last and stop > first]
        lines = blank(text[first:last], [(max(start - first, 0), stop - first) for start, stop in spans])
        # A key that is longer than what is read again is still known by its opening.
        opening = min((start for start, stop in spans if stop >= last and start < last - _BEHIND), default=None)
        self._shown = ("" if opening is None else text[opening:][:200]) + text[max(last - _BEHIND, 0) : last]
        self._held = text[last:]
        if first and text[first - 1] != "\n":
            lines = lines.removeprefix("\n")  # that line was ended when its start was shown
        return lines if lines.endswith("\n") or not lines else f"{lines}\n"


def _boundary(text: str, near: int) -> int:
    """The end of a line shortly before this place, or else the place itself."""
    return max(near, 0) and (text.rfind("\n", max(near - 1000, 0), near) + 1 or near)


def _begun_secret(text: str, secrets: tuple[str, ...]) -> tuple[int, int]:
    """The span of the first part of a secret, if the text ends in one. Only letters and digits are compared."""
    openings = _letters(secrets)
    longest = max(map(len, openings), default=0)
    places = [found.start() for found in _LETTER.finditer(text, max(len(text) - 4 * longest - 400, 0))]
    letters = "".join(text[place] for place in places)
    starts = (
        places[found.start()]
        for opening in openings
        for found in re.finditer(f"(?={opening[:_TELLING]})", letters)
        if opening.startswith(letters[found.start() :])
    )
    return min(starts, default=len(text)), places[-1] + 1 if places else 0


@cache
def _letters(secrets: tuple[str, ...]) -> Sequence[str]:
    return [letters for secret in secrets if len(letters := "".join(_LETTER.findall(secret))) >= _TELLING]
