"""The instances of a service, and the load balancer in front of them."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from twiceshy.lab.bench.worlds.app.service import PROBE
from twiceshy.lab.bench.worlds.conditions import Conditions

_MAIN = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from app.service import main; main()"


class Instance:
    def __init__(self, name: str, revision: str, home: Path, address: str, conditions: Conditions) -> None:
        self.name = name
        self.revision = revision
        self.in_balancer = True
        options = ["yes" * conditions.caches_flags, "yes" * conditions.debug]
        with (home / "service.log").open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-IS", "-c", _MAIN, revision, address, "flags/staging", *options],
                cwd=home,
                env={name: value for name, value in os.environ.items() if name.endswith("_LIBRARY_PATH")},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                process_group=0,
            )

    def start(self, seconds: float) -> str:
        """How its start ended: `ready`, `starting` if time ran out, or `exited`."""
        assert self._process.stdout
        for _ in range(int(seconds / PROBE) + 1):
            if (said := self._process.stdout.readline().strip()) != "starting":
                break
        if said != "ready":
            self.stop()
        return said or "exited"

    def ask(self, request: str) -> tuple[int, str]:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(request, file=self._process.stdin, flush=True)
        status, _, body = (self._process.stdout.readline() or "502 Bad Gateway").strip().partition(" ")
        return int(status), body

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class Fleet:
    def __init__(self, home: Path, address: str, conditions: Conditions) -> None:
        self._home = home
        self._address = address
        self._conditions = conditions
        self.instances: list[Instance] = []
        self._turns: Counter[str] = Counter()
        self._started = 0

    @property
    def serving(self) -> list[Instance]:
        return [instance for instance in self.instances if instance.in_balancer]

    def add(self, revision: str, seconds: float = 30) -> str:
        self._started += 1
        instance = Instance(f"web-{self._started}", revision, self._home, self._address, self._conditions)
        if (outcome := instance.start(seconds)) == "ready":
            self.instances.append(instance)
        return outcome

    def keep(self, *kept: Instance) -> None:
        for instance in self.instances:
            if instance not in kept:
                instance.stop()
        self.instances = list(kept)

    def route(self, request: str) -> tuple[int, str]:
        """Each path takes its own turns, so that every check meets every instance."""
        if not (serving := self.serving):
            return 502, "Bad Gateway"
        self._turns[request] += 1
        return serving[self._turns[request] % len(serving)].ask(request)

    def complaints(self) -> list[str]:
        answers = [(instance, *instance.ask("GET /healthz")) for instance in self.instances]
        return [f"{it.name} ({it.revision}) answers {status}: {body}" for it, status, body in answers if status != 200]
