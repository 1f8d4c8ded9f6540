"""Stands for each host's service manager. It runs in the applications' Python, and is asked through ops.py.

It imports the libraries once and forks for each start, to save time. A release's own code is loaded afresh.
"""

import importlib
import json
import os
import runpy
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

from gunicorn.app.base import BaseApplication

SITE = json.loads(Path("site.json").read_text())


class Server(BaseApplication):
    def __init__(self, host: str, revision: str) -> None:
        self._host = host
        self._revision = revision
        super().__init__()

    def load_config(self) -> None:
        settings = {"bind": f"127.0.0.1:{SITE['ports'][self._host]}", "threads": 8, "keepalive": 0}
        settings |= {"preload_app": True, "graceful_timeout": 5, "control_socket_disable": True}
        for name in settings.keys() & self.cfg.settings.keys():
            self.cfg.set(name, settings[name])

    def load(self):
        application = runpy.run_path("wsgi.py")["application"]
        labels = [("X-Revision", self._revision), ("X-Host", self._host)]

        def labelled(request, respond):
            return application(request, lambda status, headers, *rest: respond(status, [*headers, *labels], *rest))

        return labelled


class Host:
    def __init__(self, name: str) -> None:
        self._name = name
        self._log = Path(f"hosts/{name}.log").resolve()
        self._pid = 0

    def listen(self) -> None:
        with socket.create_server(f"hosts/{self._name}.sock", family=socket.AF_UNIX) as listener:
            while True:
                with listener.accept()[0] as caller, caller.makefile() as request:
                    complaint = self._restart(**json.loads(request.readline()))
                    with suppress(OSError):
                        caller.sendall(f"{json.dumps(complaint)}\n".encode())

    def _restart(self, revision: str, variables: dict[str, str]) -> str:
        if self._pid:
            os.kill(self._pid, signal.SIGTERM)
            os.waitpid(self._pid, 0)
            self._pid = 0
        Path(f"hosts/{self._name}.revision").write_text(revision)
        if revision == "none":
            return ""
        with Path("hosts/starts").open("a") as starts:
            print(time.time(), self._name, revision, file=starts)
        self._pid = os.fork() or self._serve(revision, variables)
        while not self._answers():
            if os.waitpid(self._pid, os.WNOHANG)[0]:
                self._pid = 0
                return "\n".join([f"{revision} exited on {self._name}:", *self._log.read_text().splitlines()[-8:]])
            time.sleep(0.02)
        return ""

    def _serve(self, revision: str, variables: dict[str, str]) -> None:
        with self._log.open("a") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        try:
            os.environ |= variables | SITE["variables"][self._name] | {"REVISION": revision}
            os.chdir(f"releases/{revision}")
            sys.path[0] = str(Path.cwd())
            Server(self._name, revision).run()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def _answers(self) -> bool:
        connection = HTTPConnection("127.0.0.1", SITE["ports"][self._name], timeout=5)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()


if __name__ == "__main__":
    for library in ("gunicorn.workers.gthread", "gunicorn.glogging", *SITE["libraries"]):
        importlib.import_module(library)
    for name in SITE["variables"]:
        if not os.fork():
            Host(name).listen()
    os.wait()
