"""Writes a command's redacted output to the home, a small file at a time, for a worker to send to the store.

So the output outlasts a worker's restart, and no command waits for the store. The supervisor imports this.
"""

import asyncio
import json
import os
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from twiceshy_core.text.redaction import Redactor
from twiceshy_core.text.streaming import KEPT, Redacting

_TURN = 0.1  # seconds
_RATE = 200_000  # characters a second, beyond which the turns get longer
_PIECE = 16_000  # characters


def folder_in(home: Path) -> Path:
    return home / "unsent-output"


class Spool:
    """`about` gives the `folder`, the `run_id` and the `heading`. Without it, nothing is written."""

    def __init__(self, about: Mapping[str, str] | None, redact: Redactor) -> None:
        self._about = about
        self._redact = redact
        self._streams: list[Redacting] = []
        self._command = os.urandom(8).hex()
        self._started_at = time.time()
        self._stamp = 0
        self._index = 0
        self._offset = 0
        self._tail: deque[tuple[int, Path]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._write()

    def hear(self, stream: int, data: bytes) -> None:
        """`stream` is 0 for stdout and 1 for stderr."""
        if self._about:
            self._streams = self._streams or [Redacting(self._redact), Redacting(self._redact)]
            self._streams[stream].feed(data)
            self._timer = self._timer or asyncio.get_running_loop().call_later(_TURN, self._turn)

    def flush(self) -> None:
        """Once the process has ended."""
        if self._timer:
            self._timer.cancel()
        self._take(last=True)
        self._streams = []
        self._timer = None

    def end(self, how: str) -> None:
        self.flush()
        self._write(ending=f"{how} after {time.time() - self._started_at:.1f}s")

    def _turn(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(max(_TURN, self._take(last=False) / _RATE), self._turn)

    def _take(self, *, last: bool) -> int:
        taken = 0
        for part in (part for stream in self._streams for part in stream.take(last=last)):
            if isinstance(part, int):
                self._offset += part
                continue
            taken += len(part)
            while part:
                end = part.rfind("\n", 0, _PIECE) + 1 or _PIECE
                self._write(part[:end].removesuffix("\n") + "\n")
                part = part[end:].removeprefix("" if part[end - 1] == "\n" else "\n")
        return taken

    def _write(self, text: str = "", ending: str = "") -> None:
        if not self._about:
            return
        piece = {"run_id": self._about["run_id"], "heading": self._about["heading"], "started_at": self._started_at}
        piece |= {"command": self._command, "index": self._index, "offset": self._offset}
        self._stamp = max(time.time_ns(), self._stamp + 1)  # names sort in order, even if the clock is put back
        path = Path(self._about["folder"], f"{self._stamp}-{self._command}.json")
        is_past_the_start = self._offset >= KEPT
        self._index += 1
        self._offset += len(text.encode())
        with suppress(OSError):  # a full disk costs the output, and must not end the command
            path.parent.mkdir(mode=0o700, exist_ok=True)
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(piece | {"text": text, "ending": ending}))
            draft.replace(path)
            if is_past_the_start:
                self._tail.append((self._offset, path))
            while self._tail and self._tail[0][0] < self._offset - 3 * KEPT:  # nobody has come for it
                self._tail.popleft()[1].unlink(missing_ok=True)


def ending(code: int | None) -> str:
    return "was stopped at its timeout" if code is None else f"exited with code {code}" if code else "finished"
