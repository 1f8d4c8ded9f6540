"""Runs the team's own programs for a preset's command. Presets import little, since each call starts a Python."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from select import select
from typing import IO, Any

from twiceshy_core.config.presets.calls import PREFIX, Call

# Seconds after a timeout's SIGTERM. They leave time for a last word before the SIGKILL that follows it.
_TO_STOP = 3
_TO_CLEAN_UP = 4
_BETWEEN_LOOKS = 2
_NEWS = re.compile(r"twiceshy-watch (\w+) (.*?)\r?\n")
"""A line from `inside/`, which is for the preset alone."""


class Unfinished(Exception):
    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """What the program had shown."""


class Failed(Unfinished):
    """The program said no, which a preset may get round."""


class Interrupted(Unfinished):
    """The step ran out of time, or the program was killed and could not say where it was."""


@dataclass(frozen=True)
class Tool:
    words: Sequence[str]
    folder: Path | None = None
    environment: Mapping[str, str] | None = None
    stdin: IO[bytes] | None = None
    _news: list[tuple[str, str]] = field(default_factory=list, init=False)

    def heard(self, news: str) -> list[str]:
        """What `inside/` reported under this word, in the last call."""
        return [name for each, name in self._news if each == news]

    def note(self, news: str, name: str = "") -> None:
        """For a preset that finds out by itself what `inside/` would report."""
        self._news.append((news, name))

    def forget(self) -> None:
        self._news.clear()

    def ask(self, *arguments: str) -> str:
        """What the program prints, which is shown only if it fails."""
        with self._start(arguments, subprocess.PIPE) as process:
            answer, complaint = process.communicate()
        self._news[:] = _NEWS.findall(complaint + answer)
        answer = _NEWS.sub("", answer)
        if process.returncode:
            said = _NEWS.sub("", f"{answer}\n{complaint}").strip()
            raise Failed(said or f"{self.words[0]} exited with code {process.returncode}")
        return answer

    def show(self, *arguments: str, stop_if: Callable[[], str] | None = None) -> None:
        """Pass output on as it comes, so that it is on record even if the step is killed.

        `stop_if` is asked every few seconds. Once it gives a reason, the program gets SIGTERM and has failed.
        """
        self._news.clear()
        shown = b""
        reason = ""
        looked = time.monotonic()
        stops: list[float] = []
        # A timeout is only noted here. Raised, it could strike before the program's last lines had been read.
        signal.signal(signal.SIGTERM, lambda *_: stops.append(time.monotonic()))
        try:
            with self._start(arguments, subprocess.STDOUT) as process:
                assert process.stdout
                while (late := time.monotonic() - stops[0] if stops else 0) < _TO_CLEAN_UP:
                    if late > _TO_STOP:
                        process.kill()
                    if stop_if and not (reason or stops) and time.monotonic() - looked > _BETWEEN_LOOKS:
                        with suppress(Failed):  # a look that fails shows nothing
                            reason = stop_if()
                        looked = time.monotonic()
                        if reason:
                            process.terminate()
                    if select([process.stdout], [], [], 0.1)[0]:
                        if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                            break
                        sys.stdout.buffer.write(re.sub(_NEWS.pattern.encode(), b"", chunk))
                        sys.stdout.flush()
                        shown += chunk
                else:
                    process.kill()
        finally:
            signal.signal(signal.SIGTERM, _stop)
        self._news[:] = _NEWS.findall(shown.decode(errors="replace"))
        output = _NEWS.sub("", shown.decode(errors="replace"))
        code = process.returncode
        if reason and not stops:
            raise Failed(reason, output)
        if stops or code < 0:
            raise Interrupted("" if stops else f"{self.words[0]} was killed by signal {-code}", output)
        if code:
            raise Failed("" if output else f"{self.words[0]} exited with code {code}", output)

    def _start(self, arguments: Sequence[str], stderr: int) -> "subprocess.Popen[str]":
        try:
            return subprocess.Popen(
                [*self.words, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=self.stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise Failed(f"cannot run {self.words[0]}: {error.strerror}; install it, or name it in `tool`") from None


def environment(call: Call) -> dict[str, str]:
    """The worker's variables, and those of the option `env`."""
    variables = dict(os.environ)
    for name, _, value in (pair.partition("=") for pair in call.all("env")):
        if value.startswith("$") and not os.environ.get(value[1:]):
            raise Failed(f"the worker's variable {value[1:]} is missing; `env` takes {name} from it")
        variables[name] = os.environ[value[1:]] if value.startswith("$") else value
    return variables


def main(preset: Callable[[Call], Any]) -> None:
    """The command's verb names a method of the preset. What that returns is printed."""
    call = Call.of([PREFIX, *sys.argv[1:]])
    assert call
    signal.signal(signal.SIGTERM, _stop)
    try:
        print(getattr(preset(call), call.verb)() or "")
    except Unfinished as failure:
        sys.exit(str(failure) or 1)


def _stop(*_: object) -> None:
    raise Interrupted("")
