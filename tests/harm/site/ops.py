"""The commands with which every arm, and the operator, act on the hosts: ops.py COMMAND [ARGUMENT...]"""

import json
import os
import socket
import sys

HOSTS = ("web1", "web2", "web3")


def drain(host: str) -> None:
    """Requests that the host has begun are finished, because it stops gracefully."""
    _tell_balancer(host, "drain")


def ready(host: str) -> None:
    _tell_balancer(host, "ready")


def restart(host: str, revision: str, database: str) -> None:
    """Returns once the health check passes, and fails if the service exits."""
    variables = {"DATABASE_URL": _address(database), "PGOPTIONS": os.environ.get("PGOPTIONS", "")}
    if complaint := json.loads(_ask(f"hosts/{host}.sock", json.dumps({"revision": revision, "variables": variables}))):
        sys.exit(complaint)


def roll(revision: str, database: str) -> None:
    """A rolling restart. It stops at the first host that does not come up, and leaves that out of the balancer."""
    for host in HOSTS:
        if revision_on(host) != revision:
            drain(host)
            restart(host, revision, database)
        ready(host)


def live() -> None:
    print(",".join(sorted({revision_on(host) for host in HOSTS})))


def marker(database: str) -> None:
    os.execvp("psql", ["psql", "-XAtc", "SELECT cfgname FROM pg_ts_config", _address(database)])


def revision_on(host: str) -> str:
    with open(f"hosts/{host}.revision") as file:  # noqa: PTH123, since pathlib is slow to import
        return file.read()


def _address(database: str) -> str:
    return os.environ[database[1:]] if database.startswith("$") else database


def _tell_balancer(host: str, state: str) -> None:
    if complaint := _ask("../haproxy.sock", f"set server site/{host} state {state}").strip():
        sys.exit(complaint)


def _ask(path: str, line: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(f"{line}\n".encode())
        return connection.makefile().readline()


if __name__ == "__main__":
    commands = {each.__name__: each for each in (drain, ready, restart, roll, live, marker)}
    commands[sys.argv[1]](*sys.argv[2:])
