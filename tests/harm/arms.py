"""The three ways to deploy. Each gives a function that takes a revision, and returns when the arm has done its part."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from tests.harm.hosts import OPS, SMOKE, Hosts
from tests.harm.servers import PLAIN, running, wait_for
from tests.harm.site.ops import HOSTS

ARMS = {"script": "Script", "defaults": "twiceshy, defaults", "full": "twiceshy, with rehearsal, waves and watch"}
WATCH = 3
"""Seconds, after the first wave and again after the last."""
RANGE = 2
"""Seconds for which the watch's query remembers an error."""
_TWICESHY = Path(sys.executable).with_name("twiceshy")
_TOKEN = "a-token-for-the-benchmark"
_WAITS_FOR_A_PERSON = 3


@contextmanager
def deployer(arm: str, hosts: Hosts) -> Iterator[Callable[[str], None]]:
    def run(*command: Any, **variables: str) -> int:
        with (hosts.folder / f"{arm}.log").open("a") as log:
            options = {"cwd": hosts.folder, "env": PLAIN | variables, "stdout": log, "stderr": log}
            return subprocess.run(command, timeout=600, **options).returncode

    if arm == "script":
        yield lambda revision: run(sys.executable, "script.py", revision, **hosts.variables)
        return

    url = hosts.servers.url("twiceshy")
    remote = {"TWICESHY_SERVER": url, "TWICESHY_TOKEN": _TOKEN}

    def deploy(revision: str) -> None:
        ticket = f"HARM-{revision}"
        code = run(_TWICESHY, "deploy", hosts.app.name, "production", revision, f"--id={ticket}", **remote)
        if code == _WAITS_FOR_A_PERSON:
            _abort(f"{url}/api/runs/{ticket}")
        elif code:
            raise RuntimeError(f"twiceshy exited with code {code}. See {hosts.folder / arm}.log.")

    users = {"ci": {"role": "editor", "token_env": "CI_TOKEN"}}
    config = {"brain": {"kind": "rules"}, "users": users, "trials": {"backoff": {"first": "1s"}}}
    config["playbooks"] = {hosts.app.name: _full(hosts) if arm == "full" else _defaults(hosts)}
    (hosts.folder / f"{arm}.json").write_text(json.dumps(config, indent=2))
    serve = [_TWICESHY, "serve", f"--config={arm}.json", f"--port={hosts.servers.ports['twiceshy']}"]
    variables = hosts.variables | {"CI_TOKEN": _TOKEN, "TWICESHY_HOME": str(hosts.folder / f"{arm}-home")}
    with running(serve, hosts.folder / f"{arm}-serve.log", **variables):
        wait_for("twiceshy serve", lambda: httpx.get(f"{url}/healthz", trust_env=False).is_success)
        yield deploy


def _abort(run: str) -> None:
    """Frees the environment for the next ticket, and mends nothing."""
    with httpx.Client(headers={"Authorization": f"Bearer {_TOKEN}"}, trust_env=False, timeout=60) as http:
        http.post(f"{run}/decisions", json={"verb": "abort", "keep": True}).raise_for_status()
        wait_for("The abort", lambda: http.get(run).json()["status"] == "aborted")


def _defaults(hosts: Hosts) -> dict[str, Any]:
    migrate = {"use": hosts.app.preset, "tool": hosts.app.tool, "folder": "releases/{revision}"}
    return {
        "environments": {
            "production": {"url": hosts.servers.url("balancer"), "vars": {"database": "$SITE_DATABASE_URL"}}
        },
        "migrate": migrate | {"env": {"DATABASE_URL": "{database}"}},
        "deploy": {
            "run": [*OPS, "roll", "{revision}", "{database}"],
            "current": [*OPS, "live"],
            "undo": [*OPS, "roll", "{previous}", "{database}"],
        },
        "logs": ["tail", "-qn40", *(f"hosts/{host}.log" for host in HOSTS)],
        "smoke": {
            "within": f"{SMOKE['within']}s",
            "every": f"{SMOKE['every'] * 1000:.0f}ms",
            "samples": SMOKE["samples"],
            "checks": [check | {"auth": {"token_env": "SITE_TOKEN"}} for check in hosts.checks],
        },
    }


def _full(hosts: Hosts) -> dict[str, Any]:
    url = hosts.servers.url
    playbook = _defaults(hosts)
    playbook["environments"]["production"] |= {
        "targets": {host: {"url": url(host), "vars": {"host": host}} for host in HOSTS},
        "rehearsal": {
            "use": "postgres",
            "steps": ["migrate", "deploy", "smoke"],
            "url": url("copy"),
            "vars": {"host": "copy"},
            "verify": [*OPS, "marker", "{database}"],
        },
    }
    drain = {"run": [*OPS, "drain", "{host}"], "undo": [*OPS, "ready", "{host}"]}
    answers = f'sum(rate(haproxy_server_http_responses_total{{server="{{host}}",code=~"%s"}}[{RANGE}s]))'
    errors = {"prometheus": url("prometheus"), "query": f"{answers % '5xx'} / {answers % '.*'}", "max": 0.02}
    return playbook | {
        "plan": ["migrate", "drain", "deploy"],
        "steps": {
            "drain": drain | {"about": "Takes the host out of the balancer", "each_target": True, "temporary": True}
        },
        "deploy": {
            "run": [*OPS, "restart", "{host}", "{revision}", "{database}"],
            "current": ["cat", "hosts/{host}.revision"],
            "undo": [*OPS, "restart", "{host}", "{previous}", "{database}"],
        },
        "logs": ["tail", "-n40", "hosts/{host}.log"],
        "watch": {"for": f"{WATCH}s", "first_wave": f"{WATCH}s", "every": "500ms", "checks": [errors]},
    }
