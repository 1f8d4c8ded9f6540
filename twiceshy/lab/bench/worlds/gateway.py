"""A staging's one port. It is the service's address, its flag API, and the host on which `./ops` runs commands."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer
from typing import Any

from twiceshy.lab.bench.worlds import ops, servers
from twiceshy.lab.bench.worlds.world import World

# Bash starts in a tenth of Python's time, and the benchmark runs some 30,000 commands.
_CLIENT = r"""#!{bash}
exec 3<>/dev/tcp/127.0.0.1/{port} || exit 255
IFS=$'\t'
printf 'RUN /{token} HTTP/1.0\r\nWords: %s\r\n\r\n' "$*" >&3
read -r code <&3 || {{ echo "Connection to the deploy host closed by remote host." >&2; exit 255; }}
IFS= read -r -d '' output <&3
printf %s "$output" >&$((code ? 2 : 1))
exit "$code"
"""
_FLAGS = "/admin/flags"


class Gateway(TCPServer):
    """It serves one request at a time, so the world needs no other lock."""

    request_queue_size = 64
    world: World

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _GatewayHandler)
        self.port = self.socket.getsockname()[1]
        self.token = secrets.token_hex()
        self.lock = threading.Lock()

    def write_client(self, path: Path) -> None:
        path.touch(0o700)
        path.write_text(_CLIENT.format(bash=servers.find("bash"), port=self.port, token=self.token))


class _GatewayHandler(BaseHTTPRequestHandler):
    server: Gateway
    timeout = 30

    def handle(self) -> None:
        try:
            with self.server.lock:
                super().handle()
        except ConnectionError:  # a smoke test's window has ended, or a command was killed
            pass

    def do_RUN(self) -> None:
        if self.path != f"/{self.server.token}":
            self.send_error(403)
        elif ended := ops.run(self.server.world, self.headers["Words"].split("\t")):
            self.wfile.write(f"{ended[0]}\n{ended[1]}\n".encode())

    def do_GET(self) -> None:
        world = self.server.world
        if self.path == _FLAGS:
            flags = {key: state == "on" for key, state in world.flags().items() if state != "archived"}
            self._answer(200, json.dumps(flags))
        elif (world.home / "maintenance").exists():
            self._answer(503, "Down for maintenance")
        else:
            self._answer(*world.fleet.route(f"GET {self.path}"))

    def do_PUT(self) -> None:
        world = self.server.world
        key = self.path.removeprefix(f"{_FLAGS}/")
        enabled = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["enabled"]
        code, said = ops.run(world, ["flag", "staging", key, "on" if enabled else "off"]) or (1, "")
        self._answer(404 if code else 200, said)

    def _answer(self, status: int, body: str) -> None:
        self.wfile.write(f"HTTP/1.0 {status} {self.responses[status][0]}\r\n\r\n{body}".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
