"""Hosts on this machine. Each is an sshd on loopback, with a home folder of its own. The keys are made afresh."""

import os
import random
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def find(program):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(program, path=path) or sys.exit(f"{program} is not installed; see README.md")


def free_ports():
    """Below those that the system hands out to connections."""
    for port in random.sample(range(10_000, 12_000), 2000):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


@contextmanager
def running(folder, name, port, *words):
    """A server, from when it takes connections."""
    log = folder / f"{name}.log"
    with log.open("w") as output, subprocess.Popen(words, cwd=folder, stdout=output, stderr=output) as server:
        try:
            while not is_open(port):
                if server.poll() is not None:
                    sys.exit(f"{name} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield server
        finally:
            server.terminate()


@contextmanager
def host(folder, name, port, **variables):
    """`ssh -F ssh_config NAME` reaches it. Yields its home folder."""
    home = folder / name
    home.mkdir()
    for key in (f"{name}.key", f"{name}.host-key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with (folder / "known_hosts").open("a") as known:
        known.write(f"[127.0.0.1]:{port} {(folder / f'{name}.host-key.pub').read_text()}")
    with (folder / "ssh_config").open("a") as config:
        config.write(f"Host {name}\n  HostName 127.0.0.1\n  Port {port}\n  IdentityAgent none\n")
        config.write(f'  IdentityFile "{folder}/{name}.key"\n  UserKnownHostsFile "{folder}/known_hosts"\n')
    variables |= {"HOME": home, "NAME": name, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": f'"{folder}/{name}.host-key"',
        "AuthorizedKeysFile": f'"{folder}/{name}.key.pub"',
        "AuthenticationMethods": "publickey",
        "KexAlgorithms": "curve25519-sha256",  # the default takes several times the processor's time
        "StrictModes": "no",  # it would refuse a key in a temporary folder
        "PermitUserRC": "no",
        "PidFile": "none",
        "SetEnv": " ".join(f'"{name}={value}"' for name, value in variables.items()),
    }
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd needs it
    options = (f"-o{name}={value}" for name, value in settings.items())
    with running(folder, name, port, find("sshd"), "-D", "-e", "-f", os.devnull, *options):
        yield home


def is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
