"""The careful script that twiceshy is compared with: script.py REVISION

It migrates, and then takes one host at a time out of the balancer, restarts it, smoke-tests it and puts it back.
Last it smoke-tests the balancer. At the first error it puts the old code back, and then reverses the migrations that
it applied.
"""

import json
import os
import subprocess
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import ops

SITE = json.loads(Path("site.json").read_text())
DATABASE = os.environ["SITE_DATABASE_URL"]


def deploy(revision: str) -> None:
    previous = ops.revision_on("web1")
    old_schema = schema()
    try:
        migrate(revision, *SITE["upgrade"])
        for host in ops.HOSTS:
            replace(host, revision)
        smoke_test("balancer", revision)
    except SystemExit as failure:
        print(f"{failure}\nGoing back to {previous}.", flush=True)
        for host in reversed(ops.HOSTS):
            if ops.revision_on(host) != previous:
                replace(host, previous)
        if schema() != old_schema:
            migrate(revision, *SITE["downgrade"], old_schema)
        smoke_test("balancer", previous)
        sys.exit(1)


def replace(host: str, revision: str) -> None:
    ops.drain(host)
    ops.restart(host, revision, DATABASE)
    smoke_test(host, revision)
    ops.ready(host)


def schema() -> str:
    return subprocess.check_output(["psql", "-XAtc", SITE["schema"], DATABASE], text=True).strip()


def migrate(revision: str, *arguments: str) -> None:
    """It waits only briefly for a lock, so that users do not queue behind it, and then tries again."""
    variables = os.environ | {"DATABASE_URL": DATABASE, "PGOPTIONS": "-c lock_timeout=1500ms"}
    for pause in (0, 1, 2, 4, 8, 8):
        time.sleep(pause)
        command = [*SITE["tool"], *arguments]
        done = subprocess.run(command, cwd=f"releases/{revision}", env=variables, capture_output=True, text=True)
        if done.returncode == 0:
            return
        if "lock timeout" not in done.stderr:
            break
    sys.exit(f"The migration failed: {done.stderr[-600:]}")


def smoke_test(place: str, revision: str) -> None:
    """One round must pass within the window, and all but one of those that follow."""
    smoke = SITE["smoke"]
    deadline = time.monotonic() + smoke["within"]
    while not passes(place, revision):
        if time.monotonic() > deadline:
            sys.exit(f"{revision} never passed its checks on {place}.")
        time.sleep(smoke["every"])
    failures = 0
    for _ in range(smoke["samples"]):
        time.sleep(smoke["every"])
        failures += not passes(place, revision)
    if failures > 1:
        sys.exit(f"{revision} failed {failures} rounds of checks on {place}.")


def passes(place: str, revision: str) -> bool:
    for check in SITE["checks"]:
        connection = HTTPConnection("127.0.0.1", SITE["ports"][place], timeout=10)
        headers = check.get("send_headers", {}) | {"Authorization": f"Bearer {os.environ['SITE_TOKEN']}"}
        try:
            method = "post" if "post" in check else "get"
            connection.request(method.upper(), check[method], check.get("send_body"), headers)
            answer = connection.getresponse()
            expected = check.get("contains", "").format(revision=revision)
            if answer.status != check.get("status", 200) or expected not in answer.read().decode():
                return False
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
    return True


if __name__ == "__main__":
    deploy(sys.argv[1])
