"""How long a command takes against a server, from start to exit: python -m tests.speed.remote [ROUNDS]"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support.components import free_port

_TOKEN = "a-token-for-the-benchmark"
_PLAYBOOK = {
    "environments": {"staging": {}},
    "deploy": {"run": ["true"]},
    "smoke": {"every": "10ms", "checks": [{"run": ["true"]}]},
}
_TWICESHY = Path(sys.executable).with_name("twiceshy")


def _seconds(words, environment):
    start = time.perf_counter()
    subprocess.run([_TWICESHY, *words], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main(folder, rounds):
    users = {"ci": {"role": "editor", "token_env": "CI_TOKEN"}}
    config = {"brain": {"kind": "rules"}, "users": users, "playbooks": {f"shop{n}": _PLAYBOOK for n in range(10)}}
    Path(folder, "twiceshy.yaml").write_text(json.dumps(config))
    port = free_port()
    plain = {name: os.environ.get(name, "") for name in ("PATH", "HOME")}
    remote = plain | {"TWICESHY_SERVER": f"http://127.0.0.1:{port}", "TWICESHY_TOKEN": _TOKEN}
    local = plain | {"TWICESHY_CONFIG": f"{folder}/twiceshy.yaml"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([_TWICESHY, "serve", f"--port={port}"], env=local | {"CI_TOKEN": _TOKEN}, **quiet) as server:
        try:
            assert any(b"Listening" in line for line in server.stderr)
            _seconds(["deploy", "shop0", "staging", "r1", "--id=T-1"], remote)
            for place, environment in (("remote", remote), ("local", local)):
                for words in (["status"], ["show", "T-1"]):
                    times = [_seconds(words, environment) for _ in range(rounds)]
                    print(f"{place} {words[0]}: median {median(times):.2f} s, slowest {max(times):.2f} s of {rounds}")
        finally:
            server.terminate()
            server.communicate()


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(folder, int(sys.argv[1]) if sys.argv[1:] else 20)
