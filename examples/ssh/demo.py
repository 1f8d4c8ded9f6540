"""Deploys four releases to three hosts under load, in a new folder: `python demo.py [FOLDER]`."""

import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path

from hosts import find, free_ports, host, is_open, running

HOSTS = {"web1": "8301", "web2": "8302", "web3": "8303"}
RELEASES = {
    "1.0": ("is the first", "FAILING_SHARE = 0.0"),
    "1.1": ("is good", "FAILING_SHARE = 0.0"),
    "1.2": ("cannot start", "import payments"),
    "1.3": ("passes its health check, but loses one order in four", "FAILING_SHARE = 0.25"),
}


class Load:
    """Orders through the balancer, never retried. Each is a line of `load.jsonl`."""

    def __init__(self, folder, ports):
        self.during = None
        self._record = folder / "load.jsonl"
        self._ports = ports
        self._stop = threading.Event()

    @contextmanager
    def sending(self):
        with self._record.open("w", buffering=1) as record:
            sender = threading.Thread(target=self._send, args=[record])
            sender.start()
            try:
                yield
            finally:
                self._stop.set()
                sender.join()

    def summary(self):
        orders = [json.loads(line) for line in self._record.read_text().splitlines()]
        sent = Counter(each["during"] for each in orders)
        failed = Counter(each["during"] for each in orders if each["status"] != 200)
        return [f"During {name}: {sent[name]} requests sent, {failed[name]} failed" for name in sent]

    def _send(self, record):
        while not all(is_open(self._ports[port]) for port in HOSTS.values()) and not self._stop.wait(0.2):
            pass  # the shop opens once its first release is on every host
        while not self._stop.wait(0.02):
            print(json.dumps({"during": self.during} | self._order()), file=record)

    def _order(self):
        connection = HTTPConnection("127.0.0.1", self._ports["8300"], timeout=30)
        try:
            connection.request("POST", "/orders")
            reply = connection.getresponse()
            reply.read()
            return {"status": reply.status, "revision": reply.headers["Revision"], "host": reply.headers["Served-By"]}
        except (OSError, HTTPException) as error:
            return {"status": repr(error), "revision": None, "host": None}
        finally:
            connection.close()


def prepare(folder, ports):
    """A copy of the example with free ports in place of its own, and a folder for each release."""
    shutil.copytree(Path(__file__).parent, folder, dirs_exist_ok=True)
    for file in (folder / name for name in ("twiceshy.yaml", "haproxy.cfg", "prometheus.yml")):
        file.write_text(re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[port[0]]), file.read_text()))
    for revision, (_, line) in RELEASES.items():
        app = shutil.copytree(folder / "shop", folder / "releases" / revision) / "app.py"
        app.write_text(app.read_text().replace("FAILING_SHARE = 0.0", line))


def start(stack, folder, ports):
    for name, port in HOSTS.items():
        home = stack.enter_context(host(folder, name, ports[name], PORT=ports[port]))
        stack.callback(subprocess.run, [folder / "shop/service", "stop"], env={"HOME": home})
    stack.enter_context(running(folder, "haproxy", ports["8300"], find("haproxy"), "-f", "haproxy.cfg"))
    address = f"--web.listen-address=127.0.0.1:{ports['8390']}"
    stack.enter_context(running(folder, "prometheus", ports["8390"], find("prometheus"), address))


def deploy(folder, revision):
    print(f"\n=== Release {revision} {RELEASES[revision][0]}.\n", flush=True)
    if subprocess.run(
        [find("twiceshy"), "deploy", "shop", "staging", revision, f"--id=SHOP-{revision}"], cwd=folder
    ).returncode:
        # A run that waits for a person holds the environment.
        subprocess.run([find("twiceshy"), "abort", f"SHOP-{revision}"], cwd=folder, check=True)


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not find_spec("gunicorn"):
        sys.exit("gunicorn is not installed; see README.md")
    folder = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="twiceshy-ssh-")).resolve()
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty; name a new folder")
    ports = defaultdict(free_ports().__next__)
    prepare(folder, ports)
    load = Load(folder, ports)
    with ExitStack() as stack:
        start(stack, folder, ports)
        stack.enter_context(load.sending())
        for revision in RELEASES:
            load.during = revision
            deploy(folder, revision)
    print("", *load.summary(), f"Each request is in {folder / 'load.jsonl'}.", sep="\n")


if __name__ == "__main__":
    main()
