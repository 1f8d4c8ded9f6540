"""One instance of a staged service. It runs a release's code, and answers the load balancer, a line for a line.

It ends when its input does, so it cannot outlive the benchmark. It imports little, since thousands are started.
"""

import sys
import time

from .database import Connection, Rows

PROBE = 0.25
"""Seconds between start-up probes. A deploy counts these, not the clock, so load cannot change its outcome."""


class Reply(Exception):
    """A release raises `Reply(status, body)` to answer with something else than its revision."""


class _Service:
    def __init__(self, revision: str, address: str, flags: str, caches_flags: str, debug: str) -> None:
        self._revision = revision
        self._address = address
        self._flags_file = flags
        self._caches_flags = bool(caches_flags)
        self._debug = bool(debug)
        self._connection: Connection | None = None
        self._flags = self._read_flags()
        self._requests = 0
        self._names = {"query": self._query, "flag": self._flag, "work": _work, "Reply": Reply, "cache": {}}

    def run(self) -> None:
        self._log(f"INFO starting revision {self._revision}")
        try:
            with open(path := f"releases/{self._revision}.py") as source:  # noqa: PTH123 (pathlib is slow to import)
                exec(compile(source.read(), path, "exec"), self._names)
        except Exception as error:
            sys.exit(_traceback(error))
        self._log("INFO ready to accept requests")
        print("ready", flush=True)
        for line in sys.stdin:
            print(self._answer(line.strip()).replace("\n", " "), flush=True)

    def _answer(self, asked: str) -> str:
        if asked == "refresh":
            self._flags = self._read_flags()
        if asked in ("refresh", "flags"):
            return f"200 {' '.join(self._flags if self._caches_flags else self._read_flags())}"
        self._requests += 1
        try:
            eval("warm()" if asked == "warm" else f"handle({self._requests})", self._names)
        except Reply as reply:
            self._log(f"WARN {asked} {reply.args[0]}: {reply.args[1]}")
            return f"{reply.args[0]} {reply.args[1]}"
        except Exception as error:
            self._log(f"ERROR {asked} 500\n{_traceback(error)}")
            return f"500 {type(error).__name__}: {error}" if self._debug else "500 Internal Server Error"
        return f'200 {{"status": "ok", "revision": "{self._revision}"}}'

    def _query(self, sql: str) -> Rows:
        self._connection = self._connection or Connection(self._address)
        return self._connection.query(sql)

    def _flag(self, name: str) -> bool:
        return f"{name}=on" in (self._flags if self._caches_flags else self._read_flags())

    def _read_flags(self) -> list[str]:
        with open(self._flags_file) as flags:  # noqa: PTH123
            return flags.read().split()

    def _log(self, text: str) -> None:
        print(time.strftime("%H:%M:%S"), f"[{self._revision}]", text, file=sys.stderr, flush=True)


def _work(seconds: float, doing: str) -> None:
    print(time.strftime("%H:%M:%S"), "INFO", doing, file=sys.stderr, flush=True)
    for _ in range(round(seconds / PROBE)):
        time.sleep(PROBE)
        print("starting", flush=True)


def _traceback(error: Exception) -> str:
    """With the release's frames only."""
    lines = ["Traceback (most recent call last):"]
    frame = error.__traceback__
    while frame:
        if (code := frame.tb_frame.f_code).co_filename.startswith("releases/"):
            lines.append(f'  File "{code.co_filename}", line {frame.tb_lineno}, in {code.co_name}')
        frame = frame.tb_next
    return "\n".join([*lines, f"{type(error).__name__}: {error}"])


def main() -> None:
    _Service(*sys.argv[1:]).run()
