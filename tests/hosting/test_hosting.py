"""The compose file and the Kubernetes manifests, as their own tools read them. Neither is started."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from pydantic import TypeAdapter
from typer.main import get_command

from tests.support.components import COMPONENTS
from tests.support.kubernetes import Kubernetes
from twiceshy.cli.app import app
from twiceshy_core.config import settings as config
from twiceshy_core.config.fields import Duration

pytestmark = pytest.mark.heavy
DEPLOY = Path(__file__).parents[2] / "deploy"
duration = TypeAdapter(Duration).validate_python


def options(words):
    """As twiceshy reads them."""
    return get_command(app).commands[words[0]].make_context(words[0], words[1:]).params


@pytest.fixture
def compose(tmp_path):
    program = COMPONENTS / "compose/bin/docker-compose"
    if not program.exists():
        pytest.fail("This test needs Docker Compose. Run .ci/install/compose")
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns("*.env"))
    (folder / "twiceshy.env").write_text("ONCALL_TOKEN=dummy\n")

    def read(settings):
        (folder / ".env").write_text(settings)
        command = [program, "config", "--format=json"]
        environment = {"PATH": os.defpath, "HOME": tmp_path}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return read


def test_compose_has_no_default_password(compose, tmp_path):
    ended = compose(f"PROJECT={tmp_path}\n")
    assert ended.returncode and "POSTGRES_PASSWORD" in ended.stderr


def test_compose_listens_on_loopback_and_waits_for_the_drain(compose, tmp_path):
    ended = compose(f"PROJECT={tmp_path}\nPOSTGRES_PASSWORD=dummy-password\n")
    assert (ended.returncode, ended.stderr) == (0, "")
    services = json.loads(ended.stdout)["services"]
    published = {(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])}
    assert published == {("twiceshy", "127.0.0.1"), ("temporal-ui", "127.0.0.1")}
    mounts = [mount for each in services.values() for mount in each.get("volumes", []) if mount["type"] == "bind"]
    assert [mount["source"] for mount in mounts if not Path(mount["source"]).exists()] == []

    twiceshy = services["twiceshy"]
    assert [name for name, value in twiceshy["environment"].items() if "password" in value] == ["TWICESHY_STORE_URL"]
    given = options(twiceshy["command"])
    assert given["port"] == twiceshy["ports"][0]["target"]
    assert duration(given["drain"]) < duration(twiceshy["stop_grace_period"])


def test_kubernetes_accepts_the_manifests_under_its_restricted_policy():
    folder = DEPLOY / "kubernetes"
    config.load(folder / "twiceshy.yaml")
    with closing(Kubernetes()) as cluster:
        cluster.start(controllers=False)
        cluster.kubectl("apply", "-f", folder / "namespace.yaml")
        strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
        accepted = yaml.safe_load(cluster.kubectl("apply", "-k", folder, *strictly, "--output=yaml"))["items"]
    [pod] = [each["spec"]["template"]["spec"] for each in accepted if each["kind"] == "StatefulSet"]
    [container] = pod["containers"]
    given = options(container["args"])
    assert {"name": "http", "containerPort": given["port"], "protocol": "TCP"} in container["ports"]
    assert duration(given["drain"]).total_seconds() < pod["terminationGracePeriodSeconds"]
