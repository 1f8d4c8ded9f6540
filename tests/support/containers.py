"""A private Podman, with no registry: its images are made from BusyBox."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.components import COMPONENTS

_ENGINE = """\
[containers]
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "{0}/tmp"
[network]
network_config_dir = "{0}/networks"
"""
_STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "{0}/storage"\nrunroot = "{0}/run"\n'
# Answers /healthz with its revision, on $PORT. The trap is there because PID 1 ignores SIGTERM otherwise.
WEB_SERVER = 'trap exit TERM; echo "serving $(cat /www/healthz)"; httpd -f -p "127.0.0.1:$PORT" -h /www & wait $!'


class Podman:
    """Commands reach it through `environment`. Containers share the host's network, so give each a `free_port()`."""

    def __init__(self) -> None:
        if not all(map(shutil.which, ("podman", "runc", "busybox", COMPONENTS / "docker/bin/docker"))):
            pytest.fail("This test needs Podman. Run .ci/install/podman")
        folder = Path(tempfile.mkdtemp(prefix="podman-"))  # Podman refuses a long path
        self._folder = folder
        self._api: subprocess.Popen | None = None
        (folder / "containers.conf").write_text(_ENGINE.format(folder))
        (folder / "storage.conf").write_text(_STORAGE.format(folder))
        (folder / "config.json").write_text("{}")
        (folder / "registries.conf").write_text('[[registry]]\nlocation = "docker.io"\nblocked = true\n')
        self.environment = {
            "CONTAINERS_CONF": f"{folder}/containers.conf",
            "CONTAINERS_STORAGE_CONF": f"{folder}/storage.conf",
            "CONTAINERS_REGISTRIES_CONF": f"{folder}/registries.conf",
            "DOCKER_HOST": f"unix://{folder}/api.sock",
            "DOCKER_CONFIG": str(folder),
            "PATH": f"{COMPONENTS}/docker/bin{os.pathsep}{os.environ['PATH']}",
        }

    def __call__(self, *arguments: str) -> str:
        return subprocess.check_output(["podman", *arguments], env=os.environ | self.environment, text=True).strip()

    def image(self, name: str, script: str = WEB_SERVER, files: dict[str, str] | None = None) -> None:
        """Make the image `name`, such as localhost/billing:1.0, which runs a shell script."""
        contents = {"start": script, "www/healthz": name.rpartition(":")[2]} | (files or {})
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "root")
            (root / "bin").mkdir(parents=True)
            shutil.copy(shutil.which("busybox"), root / "bin")
            for program in ("sh", "httpd", "cat", "sleep"):
                (root / "bin" / program).symlink_to("busybox")
            for path, text in contents.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text)
            archive = shutil.make_archive(f"{scratch}/image", "tar", root)
            self("import", "--quiet", '--change=CMD ["/bin/sh", "/start"]', archive, name)

    def serve_docker_api(self) -> None:
        """From now on, `docker` works too."""
        if not self._api:
            command = ["podman", "system", "service", "--time=0", self.environment["DOCKER_HOST"]]
            self._api = subprocess.Popen(command, env=os.environ | self.environment)
        while not (self._folder / "api.sock").exists():
            assert self._api.poll() is None, "Podman's API did not start"
            time.sleep(0.05)

    def install_compose(self) -> None:
        """From now on, `docker compose` works too."""
        if not (program := COMPONENTS / "compose/bin/docker-compose").exists():
            pytest.fail("This test needs Docker Compose. Run .ci/install/compose")
        (self._folder / "cli-plugins").mkdir()
        (self._folder / "cli-plugins/docker-compose").symlink_to(program)
        self.serve_docker_api()

    def remove_containers(self) -> None:
        self("rm", "--all", "--force", "--time=0")

    def close(self) -> None:
        self.remove_containers()
        if self._api:
            self._api.terminate()
            self._api.wait()
        shutil.rmtree(self._folder, ignore_errors=True)  # a container's clean-up may still be writing
