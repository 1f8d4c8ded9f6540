"""A real Gitea, with the public repository team/shop.

`lead` owns its organisation, `developer` and `twiceshy` are collaborators, and `outsider` only has an account.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.components import COMPONENTS, free_port

REPOSITORY = "team/shop"
SECRET = "hook-secret-for-the-tests"
_PASSWORD = "only-for-the-tests"
_SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
DELIVER_TIMEOUT = 60
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self):
        if not (COMPONENTS / "gitea/bin/gitea").exists():
            pytest.fail("This test needs Gitea. Install it with .ci/install/gitea")
        self._port = free_port()
        self._server = None
        self.api_url = f"http://127.0.0.1:{self._port}/api/v1"
        self._http = httpx.Client(base_url=self.api_url, timeout=60)
        self._home = Path(tempfile.mkdtemp(prefix="twiceshy-gitea-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # Gitea refuses root

    def start(self):
        shutil.copy(COMPONENTS / "gitea/bin/gitea", self._home)  # that user may not enter root's home
        (self._home / "app.ini").write_text(_SETTINGS.format(port=self._port))
        for path in (self._home, self._home / "app.ini") if self._user else ():
            shutil.chown(path, self._user)
        assert self._gitea("migrate").wait() == 0
        account = ("--username=lead", f"--password={_PASSWORD}", "--email=lead@example.com", "--admin")
        assert self._gitea("admin", "user", "create", *account).wait() == 0
        self._server = self._gitea("web")
        self._await_server()
        self.call("POST", "/orgs", username="team")
        self.call("POST", "/orgs/team/repos", name="shop")
        for name in ("developer", "twiceshy", "outsider"):
            account = {"username": name, "email": f"{name}@example.com", "password": _PASSWORD}
            self.call("POST", "/admin/users", **account, must_change_password=False)
        for name in ("developer", "twiceshy"):
            self.call("PUT", f"/repos/{REPOSITORY}/collaborators/{name}", permission="write")
        self.label = self.call("POST", f"/repos/{REPOSITORY}/labels", name="deploy", color="#00aa00")["id"]
        scopes = ["write:issue", "read:repository"]
        self.token = self.call("POST", "/users/twiceshy/tokens", by="twiceshy", name="tests", scopes=scopes)["sha1"]

    @property
    def intake(self):
        """The config's `intake` section. It needs `environment`."""
        return {"github": {"base_url": self.api_url, "token_env": "GITEA_TOKEN"}}

    @property
    def environment(self):
        return {"GITHUB_WEBHOOK_SECRET": SECRET, "GITEA_TOKEN": self.token}

    def deliver_to(self, url):
        hook = {"url": url, "content_type": "json", "secret": SECRET}
        self.call("POST", f"/repos/{REPOSITORY}/hooks", type="gitea", active=True, events=["issues"], config=hook)

    def open_issue(self, body, *, by="developer", labelled=True):
        """Its number. Its ticket's id is team/shop#NUMBER."""
        issue = {"title": "Deploy the shop", "body": body, "labels": [self.label] if labelled else []}
        return self.call("POST", f"/repos/{REPOSITORY}/issues", by=by, **issue)["number"]

    def comments(self, number):
        return [comment["body"] for comment in self.call("GET", f"/repos/{REPOSITORY}/issues/{number}/comments")]

    def call(self, method, path, *, by="lead", **fields):
        response = self._http.request(method, path, json=fields or None, auth=(by, _PASSWORD))
        assert response.is_success, response.text
        return response.json() if response.content else None

    def close(self):
        if self._server:
            self._server.kill()
            self._server.wait()
        self._http.close()
        shutil.rmtree(self._home)

    def _gitea(self, *words):
        command = [self._home / "gitea", "--config", self._home / "app.ini", "--work-path", self._home, *words]
        environment = {"HOME": str(self._home), "PATH": os.defpath, "USER": self._user or os.environ.get("USER", "")}
        return subprocess.Popen(command, cwd=self._home, env=environment, user=self._user)

    def _await_server(self):
        while self._server.poll() is None:
            with suppress(httpx.ConnectError):
                return self._http.get("/version").raise_for_status()
            time.sleep(0.1)
        return pytest.fail("Gitea did not start")
