"""The playbook's commands: python3 ops.py SITE COMMAND [ARGUMENT...]

Needs only the standard library. What needs the application's own packages is in release.py.
"""

import base64
import fcntl
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

HERE = Path(__file__).resolve().parent
NO_RELEASE = "none"


class Site:
    """An environment, or its rehearsal. All of its files are under state/<name>."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._folder = HERE / "state" / name
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._selection = self._folder / "selected"
        self._pid_file = self._folder / "server.pid"

    def install(self, version: str) -> None:
        release = self._release(version)
        if (release / "installed").exists():
            return
        python = release / "bin/python"
        uv = shutil.which("uv")
        venv.create(release, clear=True, symlinks=True, with_pip=not uv)
        pip: list[str | Path] = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        subprocess.run([*pip, "--quiet", f"ihatemoney[database]=={version}"], check=True)
        (release / "installed").touch()

    def marker(self, database: str, version: str) -> None:
        self.install(version)
        self._run(database, version, "marker")

    def schema(self, database: str) -> None:
        if installed := next(self._folder.glob("releases/*/installed"), None):
            self._run(database, installed.parent.name, "schema")  # any release will do: it only lends its driver
        else:
            print("unknown")

    def upgrade(self, database: str, version: str) -> None:
        self._require_downtime()
        self._run(database, version, "upgrade")

    def downgrade(self, database: str, version: str, schema: str) -> None:
        self._require_downtime()
        self._run(database, version, "downgrade", schema)

    def selected(self) -> None:
        print(self._version)

    def select(self, version: str) -> None:
        self._require_downtime()
        draft = self._selection.with_suffix(".draft")
        draft.write_text(version)
        draft.replace(self._selection)

    def start(self, database: str, url: str) -> None:
        """Does not wait for an answer. A release that cannot start should fail the smoke test, not an undo."""
        if self._version == NO_RELEASE or self._is_running():
            return
        with self._pid_file.open("w") as pid_file, self._log.open("w") as log:
            # The server inherits this lock and holds it while it lives, so a stale pid is never signalled.
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            server = subprocess.Popen(
                self._command(self._version, "serve", str(urlsplit(url).port)),
                env=self._settings(database),
                pass_fds=[pid_file.fileno()],
                # With output and a session of its own, it outlives this command and twiceshy.
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            pid_file.write(str(server.pid))

    def stop(self) -> None:
        if self._is_running():
            os.kill(int(self._pid_file.read_text()), signal.SIGTERM)
        while self._is_running():  # the step's timeout bounds this
            time.sleep(0.1)

    def logs(self) -> None:
        if self._log.exists():
            print(*self._log.read_text(errors="replace").splitlines()[-40:], sep="\n")

    def create_project(self, url: str) -> None:
        """Creates a project, then logs in to delete it."""
        name = f"smoke-{secrets.token_hex(6)}"
        password = secrets.token_hex(16)
        form = {"id": name, "name": name, "password": password, "contact_email": "smoke@example.com"}
        login = {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}
        _send(Request(f"{url}/api/projects", urlencode(form).encode(), method="POST"))
        _send(Request(f"{url}/api/projects/{name}", headers=login, method="DELETE"))

    @property
    def _version(self) -> str:
        return self._selection.read_text() if self._selection.exists() else NO_RELEASE

    @property
    def _log(self) -> Path:
        """One for each release, so that a failed release's log outlasts the rollback."""
        return self._folder / f"{self._version}.log"

    def _release(self, version: str) -> Path:
        if not re.fullmatch(r"\d[\w.]*", version):  # it comes from a ticket, and becomes a path
            sys.exit(f"{version!r} is not a version. Write one such as 7.0.1.")
        return self._folder / "releases" / version

    def _is_running(self) -> bool:
        with self._pid_file.open("a") as pid_file:
            try:
                fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def _require_downtime(self) -> None:
        """A plan may reorder the steps. An order that could not be rolled back fails here, before any change."""
        if self._is_running():
            sys.exit("The server is running. The downtime step must come first.")

    def _run(self, database: str, version: str, *arguments: str) -> None:
        subprocess.run(self._command(version, *arguments), env=self._settings(database), check=True)

    def _command(self, version: str, *arguments: str) -> list[str | Path]:
        return [self._release(version) / "bin/python", HERE / "release.py", *arguments]

    def _settings(self, database: str) -> dict[str, str]:
        """A database is an SQLite file or `$NAME`. Secrets travel in variables, since `ps` shows a command line."""
        if not database.startswith("$"):
            address = f"sqlite:///{HERE / database}"
        elif not (address := os.environ.get(database[1:], "")):
            sys.exit(f"Set {database[1:]}, for example to postgresql://localhost/ihatemoney.")
        if not (key := self._folder / "secret-key").exists():
            key.write_text(secrets.token_hex())
        return os.environ | {"DATABASE_URL": address, "SECRET_KEY": key.read_text(), "SITE": self._name}


def _send(request: Request) -> None:
    label = f"{request.method} {request.selector}"
    try:
        build_opener(ProxyHandler({})).open(request).close()
    except HTTPError as error:
        sys.exit(f"{label} answered {error.code}: {error.read().decode().strip()}")
    except OSError as error:
        sys.exit(f"{label} got no answer: {error}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    site, command, *arguments = sys.argv[1:]
    try:
        getattr(Site(site), command.replace("-", "_"))(*arguments)
    except subprocess.CalledProcessError as failed:
        sys.exit(failed.returncode)  # it has said why, and a traceback would bury that
