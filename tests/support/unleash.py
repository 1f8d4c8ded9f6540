"""A real Unleash server, which `.ci/install/unleash` puts in place."""

import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from tests.support.components import COMPONENTS, free_port

ADMIN_TOKEN = "*:*.dummy-admin-token-for-tests"
CLIENT_TOKEN = "default:development.dummy-client-token-for-tests"
_HOME = COMPONENTS / "unleash"
_START = "import('unleash-server').then((it) => it.start({server: {host: '127.0.0.1', port: %d}}))"


class Unleash:
    """It has the project `default`, with the environments `development` and `production`."""

    def __init__(self, database_url):
        if not (_HOME / "installed").exists():
            pytest.fail("This test needs Unleash. Run .ci/install/unleash")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.admin = httpx.Client(base_url=f"{self.url}/api/admin", headers={"Authorization": ADMIN_TOKEN}, timeout=60)
        settings = {"DATABASE_URL": database_url, "DATABASE_SSL": "false", "LOG_LEVEL": "error"}
        settings |= {"CHECK_VERSION": "false", "SEND_TELEMETRY": "false"}
        settings |= {"INIT_ADMIN_API_TOKENS": ADMIN_TOKEN, "INIT_BACKEND_API_TOKENS": CLIENT_TOKEN}
        self._process = subprocess.Popen([_HOME / "node/bin/node", "-e", _START % port], cwd=_HOME, env=settings)

    def wait(self):
        while self._process.poll() is None:
            with suppress(httpx.TransportError):
                if self.admin.get("/projects").is_success:
                    return
            time.sleep(0.2)
        pytest.fail("Unleash did not start")

    def create(self, *flags):
        for flag in flags:
            self.admin.post("/projects/default/features", json={"name": flag}).raise_for_status()

    def archive(self, flag):
        self.admin.delete(f"/projects/default/features/{flag}").raise_for_status()

    def enabled(self, flag):
        """The environments in which it is on."""
        found = self.admin.get(f"/projects/default/features/{flag}").raise_for_status().json()
        return [each["name"] for each in found["environments"] if each["enabled"]]

    def close(self):
        self.admin.close()
        self._process.kill()
        self._process.wait()
