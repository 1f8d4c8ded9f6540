"""A service for tests: real commands over files, and a real HTTP server for its health and flags."""

import json
import shutil
from pathlib import Path

from aiohttp import web


def step(name, **more):
    return {"run": ["./ops", "run", name], "undo": ["./ops", "undo", name], **more}


def versioned(name):
    return {
        "run": ["./ops", "run", name, "{revision}"],
        "current": ["./ops", "read", name],
        "undo": ["./ops", "undo", name, "{previous}"],
    }


class FileService:
    def __init__(self, folder):
        self.folder = folder
        self.config_path = folder / "twiceshy.yaml"
        self.flags = {"invoices_v2": False, "theirs": False}
        self.flag_errors = []
        self.cookies = set()
        self.health = lambda revision: web.json_response({"revision": revision})
        self.pages = {}
        shutil.copy(Path(__file__).with_name("ops"), folder)
        for name in ("hooks", "state"):
            (folder / name).mkdir()
        self.put(migrate="r0", deploy="r0")
        (folder / "ledger").touch()
        self.app = web.Application()
        self.app.router.add_get("/healthz", self._health)
        self.app.router.add_get("/flags", self._flags)
        self.app.router.add_put("/flags/{key}", self._flags)
        self.app.router.add_get("/{page:cart|checkout}", self._page)

    def configure(self, url):
        self.playbook = {
            "environments": {"staging": {"url": url}},
            "flags": {"url": "{url}/flags", "may_set": ["invoices_*"], "timeout": "1s"},
            "migrate": versioned("migrate"),
            "deploy": versioned("deploy"),
            "steps": {},
            "smoke": {
                "within": "1s",
                "every": "10ms",
                "samples": 4,
                "checks": [{"get": "/healthz", "contains": "{revision}"}],
            },
        }
        self.config = {"trials": {"backoff": {"first": "10ms"}}, "playbooks": {"shop": self.playbook}}
        self.save()

    def save(self):
        self.config_path.write_text(json.dumps(self.config))

    def put(self, **values):
        for name, value in values.items():
            (self.folder / "state" / name).write_text(value)

    def __getitem__(self, name):
        return (self.folder / "state" / name).read_text().strip()

    @property
    def ledger(self):
        return (self.folder / "ledger").read_text().splitlines()

    def hook(self, name, script=""):
        (self.folder / "hooks" / name).write_text(script)

    def fail(self, name, error, unless="false"):
        self.hook(name, f"if ! {unless}; then cat >&2 <<'END'\n{error}\nEND\nexit 1; fi")

    def hold(self, name):
        """Keep the command running until the returned function is called, or three minutes pass."""
        self.hook(name, f"i=0; while [ ! -f go-{name} ] && [ $((i += 1)) -lt 3600 ]; do sleep 0.05; done")
        return (self.folder / f"go-{name}").touch

    def ticket(self, number=1, **fields):
        path = self.folder / f"T-{number}.json"
        known = {"id": f"T-{number}", "playbook": "shop", "environment": "staging", "revision": f"r{number}"}
        path.write_text(json.dumps(known | fields))
        return path

    async def _health(self, request):
        self.cookies |= set(request.cookies)
        return self.health(self["deploy"])

    async def _page(self, request):
        return self.pages[request.path](self["deploy"])

    async def _flags(self, request):
        if request.method == "PUT":
            if self.flag_errors:
                return web.Response(status=self.flag_errors.pop())
            key = request.match_info["key"]
            enabled = (await request.json())["enabled"]
            self.flags[key] = enabled
            self.put(**{key: "on" if enabled else "off"})
        return web.json_response(self.flags)
