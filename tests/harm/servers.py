"""PostgreSQL, HAProxy and Prometheus, which every arm shares."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from tests.harm.site.ops import HOSTS
from tests.support.components import COMPONENTS, free_port
from tests.support.postgres import Postgres

PLAIN = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CACHE_HOME") if name in os.environ}
"""All that the benchmark's programs inherit, so that none finds a key or a server of the user's."""
_HAPROXY = """
global
  stats socket unix@haproxy.sock level admin
  maxconn 400
  nbthread 1
defaults
  mode http
  timeout connect 5s
  timeout client 30s
  timeout server 30s
frontend metrics
  bind 127.0.0.1:{metrics}
  http-request use-service prometheus-exporter
listen site
  bind 127.0.0.1:{balancer}
  balance roundrobin
  option redispatch 1
  server web1 127.0.0.1:{web1}
  server web2 127.0.0.1:{web2}
  server web3 127.0.0.1:{web3}
"""


@dataclass(frozen=True)
class Servers:
    postgres: Postgres
    ports: dict[str, int]

    def url(self, name: str) -> str:
        return f"http://127.0.0.1:{self.ports[name]}"

    def schema_changes(self, since: float) -> list[tuple[float, str, str]]:
        """The time, the database and the start of each such statement in PostgreSQL's own log, even one that failed."""
        found = re.findall(r"(?m)^([\d.]+) (\w+) LOG:  (?:statement|execute \S+): (.*)", self.postgres.log.read_text())
        return [(float(at), database, text) for at, database, text in found if float(at) >= since]


@contextmanager
def servers(folder: Path) -> Iterator[Servers]:
    haproxy = shutil.which("haproxy") or "/usr/sbin/haproxy"
    prometheus = COMPONENTS / "prometheus/bin/prometheus"
    if not (Path(haproxy).exists() and prometheus.exists()):
        raise SystemExit("HAProxy or Prometheus is missing. Run .ci/install/ssh and .ci/install/prometheus.")
    ports = {name: free_port() for name in (*HOSTS, "copy", "balancer", "metrics", "prometheus", "twiceshy")}
    (folder / "haproxy.cfg").write_text(_HAPROXY.format(**ports))
    job = {"job_name": "haproxy", "scrape_interval": "250ms", "params": {"scope": ["server"]}}
    job["static_configs"] = [{"targets": [f"127.0.0.1:{ports['metrics']}"]}]
    (folder / "prometheus.json").write_text(json.dumps({"scrape_configs": [job]}))
    with ExitStack() as stack:
        stack.enter_context(running([haproxy, "-f", "haproxy.cfg"], folder / "haproxy.log"))
        options = ["--config.file=prometheus.json", f"--web.listen-address=127.0.0.1:{ports['prometheus']}"]
        stack.enter_context(running([prometheus, *options], folder / "prometheus.log"))
        postgres = Postgres()
        stack.callback(postgres.close)
        postgres.start()
        postgres.query("ALTER SYSTEM SET log_statement = 'ddl'")
        postgres.query("ALTER SYSTEM SET log_line_prefix = '%n %d '")
        postgres.query("SELECT pg_reload_conf()")
        yield Servers(postgres, ports)


@contextmanager
def running(command: Sequence[Any], log: Path, **variables: str) -> Iterator[None]:
    """In the log's folder, and in a process group of its own, which is ended afterwards."""
    with log.open("w") as output:
        options = {"stdout": output, "stderr": output, "start_new_session": True}
        process = subprocess.Popen(command, cwd=log.parent, env=PLAIN | variables, **options)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def wait_for(what: str, is_ready: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError, ValueError):
            if is_ready():
                return
        time.sleep(0.1)
    raise TimeoutError(f"{what} took too long")
