"""A private Kubernetes control plane. It has no node, so a pod is ready only when a test says so."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.components import COMPONENTS, free_port

_PROGRAMS = COMPONENTS / "kubernetes/bin"


class Kubernetes:
    """Commands reach it through `environment`."""

    def __init__(self) -> None:
        if not (_PROGRAMS / "kube-apiserver").exists():
            pytest.fail("This test needs Kubernetes. Run .ci/install/kubernetes")
        self._folder = Path(tempfile.mkdtemp(prefix="twiceshy-kubernetes-"))
        self._servers: list[subprocess.Popen] = []
        self._port = free_port()
        self.token = secrets.token_hex()
        self.url = f"https://127.0.0.1:{self._port}"
        self.certificate = self._folder / "apiserver.crt"
        self.environment = {
            "KUBECONFIG": f"{self._folder}/kubeconfig",
            "KUBECACHEDIR": f"{self._folder}/cache",
            "PATH": f"{_PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        }

    def start(self, *, controllers: bool = True) -> None:
        """Without `controllers`, objects are checked and stored, and nothing acts on them."""
        self._write_credentials()
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._serve(
            f"etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} "
            f"--listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        )
        self._serve(
            f"kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 "
            f"--secure-port={self._port} --cert-dir=. --token-auth-file=tokens --endpoint-reconciler-type=none "
            "--service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=tests "
            "--service-cluster-ip-range=10.0.0.0/24 --disable-admission-plugins=ServiceAccount"
        )
        while self._kubectl("get", "namespace", "default").returncode:
            assert all(server.poll() is None for server in self._servers), (self._folder / "log").read_text()[-3000:]
            time.sleep(0.5)
        if controllers:
            self._serve(
                "kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false "
                "--controllers=deployment,replicaset"
            )

    def kubectl(self, *arguments: str, stdin: str | None = None) -> str:
        ended = self._kubectl(*arguments, stdin=stdin)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    def close(self) -> None:
        for server in reversed(self._servers):
            server.kill()
            server.wait()
        shutil.rmtree(self._folder)

    def _kubectl(self, *arguments: str, stdin: str | None = None) -> subprocess.CompletedProcess:
        command = [_PROGRAMS / "kubectl", *arguments]
        return subprocess.run(command, env=os.environ | self.environment, input=stdin, capture_output=True, text=True)

    def _serve(self, command: str) -> None:
        program, *arguments = command.split()
        with (self._folder / "log").open("a") as log:
            server = subprocess.Popen([_PROGRAMS / program, *arguments], cwd=self._folder, stdout=log, stderr=log)
        self._servers.append(server)

    def _write_credentials(self) -> None:
        key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "clusters": [{"name": "tests", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "admin"}}],
            "current-context": "tests",
        }
        (self._folder / "key").write_bytes(key)
        (self._folder / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        (self._folder / "kubeconfig").write_text(json.dumps(config))
