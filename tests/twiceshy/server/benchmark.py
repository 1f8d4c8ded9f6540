"""How long `twiceshy serve` takes to answer a webhook: python -m tests.twiceshy.server.benchmark"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.components import free_port
from tests.support.github import SECRET, issue_event, signed

PLAYBOOK = {
    "environments": {"staging": {}, "elsewhere": {"task_queue": "unserved"}},
    "deploy": {"run": ["true"]},
    "smoke": {"every": "10ms", "checks": [{"run": ["true"]}]},
}


def measure(web, name, status, requests):
    times = []
    for request in requests:
        began = time.perf_counter()
        answer = web.post("/webhooks/github", **request)
        assert answer.status_code in status, answer.text
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.2 if 202 in status else 0)
    print(f"{name}: {len(times)} requests, median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main(folder):
    config = {"brain": {"kind": "rules"}, "intake": {"github": {}}, "playbooks": {"shop": PLAYBOOK}}
    Path(folder, "twiceshy.yaml").write_text(json.dumps(config))
    port = free_port()
    environment = {name: os.environ.get(name, "") for name in ("PATH", "HOME", "PYTHONPATH")}
    command = [sys.executable, "-m", "twiceshy", "serve", f"--port={port}"]
    environment["GITHUB_WEBHOOK_SECRET"] = SECRET
    server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30) as web:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    if web.get("/healthz").is_success:
                        break
                time.sleep(0.1)
            body = "playbook: shop\nenvironment: staging\nrevision: r{}"
            tickets = [signed(issue_event(body.format(number), number=number)) for number in range(40)]
            idle = body.replace("staging", "elsewhere")
            measure(
                web,
                "New ticket, worker idle",
                [202],
                [signed(issue_event(idle.format(n), number=n)) for n in range(40, 80)],
            )
            measure(web, "New ticket, worker deploying", [202], tickets)
            measure(web, "Duplicate", [202], tickets)
            measure(web, "Unsigned", [401, 429], [{"json": issue_event(body)}] * 500)
            measure(web, "2 MB", [413], [signed(b" " * 2_000_000)] * 20)
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(folder)
