"""Runs the team's own programs for a preset's command. Presets import little, since each call starts a Python."""

import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twiceshy_core.presets.calls import PREFIX, Call


class Failed(Exception):
    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """What the program had shown."""


class Stopped(Failed):
    """The step ran out of time."""


@dataclass(frozen=True)
class Tool:
    words: Sequence[str]
    folder: Path | None = None
    environment: Mapping[str, str] | None = None

    def ask(self, *arguments: str) -> str:
        """What the program prints, which is shown only if it fails."""
        with self._start(arguments, subprocess.PIPE) as process:
            answer, complaint = process.communicate()
        if process.returncode:
            raise Failed(f"{answer}\n{complaint}".strip() or f"{self.words[0]} exited with code {process.returncode}")
        return answer

    def show(self, *arguments: str) -> None:
        """Pass output on as it comes, so that it is on record even if the step is killed."""
        shown = []
        with self._start(arguments, subprocess.STDOUT) as process:
            assert process.stdout
            try:
                for line in process.stdout:
                    print(line, end="", flush=True)
                    shown.append(line)
            except Stopped:
                raise Stopped("", "".join(shown)) from None
        if process.returncode:
            raise Failed("" if shown else f"{self.words[0]} exited with code {process.returncode}", "".join(shown))

    def _start(self, arguments: Sequence[str], stderr: int) -> "subprocess.Popen[str]":
        try:
            return subprocess.Popen(
                [*self.words, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise Failed(f"cannot run {self.words[0]}: {error.strerror}; install it, or name it in `tool`") from None


def main(preset: Callable[[Call], Any]) -> None:
    """The command's verb names a method of the preset. What that returns is printed."""
    call = Call.of([PREFIX, *sys.argv[1:]])
    assert call
    signal.signal(signal.SIGTERM, _stop)
    try:
        print(getattr(preset(call), call.verb)() or "")
    except Failed as failure:
        sys.exit(str(failure) or 1)


def _stop(*_: object) -> None:
    raise Stopped("")
