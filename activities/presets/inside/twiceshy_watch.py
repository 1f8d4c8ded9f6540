"""Tells the preset when a migration begins, and when it is settled: recorded, or shown to have left nothing behind.

One that is never settled may be half applied. So a crash or a kill, which leaves no time to say anything, is a doubt.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from typing import Any

from twiceshy_sessions import Session, writes  # type: ignore[import-not-found, unused-ignore]

_DRIVERS = ("psycopg", "psycopg2", "pymysql", "MySQLdb", "mariadb", "mysql.connector")
_WAYS_OUT = {"subprocess.Popen", "os.system", "os.posix_spawn", "sqlite3.connect"}


def tell(news: str, name: str = "") -> None:
    os.write(2, f"twiceshy-watch {news} {name}\n".encode())


class Watch:
    def __init__(self) -> None:
        self._name = ""
        self._session: Session | None = None
        self.is_lasting = False
        self._is_auditing = False
        self._arrangements = ExitStack()

    @contextmanager
    def running(self, name: str, session: Session) -> Iterator[None]:
        """Around the migration's own code, inside whatever transaction the tool has opened for it."""
        tell("began", name)
        self._name = name
        self._session = session
        self.is_lasting = True
        session.begin()
        self._arrangements.enter_context(ended_on_the_server(session))
        self._notice_other_connections(session)
        try:
            yield
        finally:
            session.look()
        session.verify()
        self.is_lasting = session.may_have_committed()

    def before_statement(self, connection: Any, sql: str, parameters: Any) -> None:
        if self._session and connection is self._session.connection:
            self._session.before_statement(sql, parameters)
        elif self._session and writes(sql):
            self._session.escaped = True

    def recorded(self, *, may_commit: bool) -> None:
        session = self._end()
        if session and session.is_understood:
            if may_commit and self.is_lasting:
                session.connection.commit()  # or a later failure would take back its record but not its work
            tell("settled", self._name)

    @contextmanager
    def judging(self) -> Iterator[None]:
        """Around the tool's work on a migration, which includes its commit and its record."""
        try:
            yield
        except BaseException as error:
            if session := self._end():
                with suppress(Exception):  # then it stays in doubt
                    if session.left_nothing():
                        tell("settled", self._name)
                        if session.gave_way(error):
                            tell("blocked", self._name)
            raise

    def _end(self) -> Session | None:
        self._arrangements.close()
        session = self._session
        self._session = None
        return session

    def _notice_other_connections(self, session: Session) -> None:
        """What a migration does through a connection or a program of its own cannot be seen."""
        if not self._is_auditing:
            self._is_auditing = True
            sys.addaudithook(self._audit)
        for driver in filter(None, map(sys.modules.get, _DRIVERS)):
            self._arrangements.callback(setattr, driver, "connect", driver.connect)
            driver.connect = _noticed(driver.connect, session)  # type: ignore[attr-defined]

    def _audit(self, event: str, _: Any) -> None:
        if event in _WAYS_OUT and self._session:
            self._session.escaped = True


def _noticed(connect: Callable[..., Any], session: Session) -> Callable[..., Any]:
    @wraps(connect, updated=())
    def noticed(*arguments: Any, **options: Any) -> Any:
        session.escaped = True
        return connect(*arguments, **options)

    return noticed


@contextmanager
def ended_on_the_server(session: Session) -> Iterator[None]:
    """A server goes on with a statement after its client has gone, and all that queues behind it goes on waiting.

    A second process ends it, since this one may be killed, or be inside a driver, where no signal handler runs.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as stack:
        if session.can_be_ended:
            listening, telling = os.pipe()
            if not (guard := os.fork()):
                _guard(session, listening, telling)
            os.close(listening)
            os.set_blocking(telling, False)
            stack.callback(_dismiss, guard, telling)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(telling))
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _give_up))
        yield


def _guard(session: Session, listening: int, telling: int) -> None:
    """The pipe carries the number of each signal that the tool gets, a zero when all is well, and ends if it dies."""
    try:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        os.setsid()
        os.close(telling)
        while (heard := os.read(listening, 1)) != b"\0":
            if not heard or heard[0] == signal.SIGTERM:
                session.end_on_server()
                break
    finally:
        os._exit(0)


def _dismiss(guard: int, telling: int) -> None:
    with suppress(OSError):  # it has done its work
        os.write(telling, b"\0")
    os.close(telling)
    with suppress(ChildProcessError):
        os.waitpid(guard, 0)


def _give_up(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(128 + signal.SIGTERM)
