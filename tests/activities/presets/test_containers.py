"""The Docker and Podman presets and their example. The Docker client speaks to Podman's Docker API."""

import asyncio
import json
from contextlib import closing

import httpx
import pytest

from tests.support.components import free_port
from tests.support.containers import Podman
from tests.support.project import EXAMPLES, Project

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
NAME = "billing-staging"


@pytest.fixture(scope="module")
def podman():
    with closing(Podman()) as podman:
        podman.image("localhost/busybox:latest")
        for revision in ("1.0", "1.1"):
            build = ("build", "--quiet", "--pull=never", "--network=host", "--isolation=chroot")
            podman(*build, f"--build-arg=REVISION={revision}", f"--tag=billing:{revision}", str(EXAMPLES / "docker"))
        podman.image("localhost/billing:1.2", script="echo 'fatal: PAYMENTS_URL is not set' >&2; exit 3")
        podman.serve_docker_api()
        yield podman


@pytest.fixture
def service(tmp_path, podman, monkeypatch):
    for name, value in podman.environment.items():
        monkeypatch.setenv(name, value)
    service = Project("docker", tmp_path)
    port = free_port()
    service.staging |= {"url": f"http://127.0.0.1:{port}", "vars": {"port": port}}
    service.playbook["smoke"] |= {"within": "60s", "every": "50ms"}
    yield service
    podman.remove_containers()


async def serving(service):
    async with asyncio.timeout(30), httpx.AsyncClient(trust_env=False) as client:
        while True:
            try:
                return (await client.get(service.staging["url"] + "/healthz")).text.strip()
            except httpx.TransportError:
                await asyncio.sleep(0.05)


def identity(podman):
    return podman("container", "inspect", "--format={{.Id}}", NAME)


@pytest.mark.parametrize("use", ["docker", "podman"])
async def test_the_example_deploys_replaces_and_rolls_back(service, team, podman, use):
    service.playbook["deploy"]["use"] = use
    for number, (revision, found) in enumerate([("1.0", "missing"), ("1.1", "running")]):
        report = await team.run(number, revision=revision)
        assert (report.run.status, report.trials[0].facts["container"]) == ("deployed", found)
        assert await serving(service) == revision
    good = identity(podman)

    (trial,) = (await team.run(3, revision="1.2")).trials

    assert (trial.failure.step, trial.rolled_back) == ("deploy", True)
    assert "PAYMENTS_URL is not set" in trial.failure.output
    assert "PAYMENTS_URL is not set" in trial.failure.logs
    assert "revision: 1.2" in trial.failure.probes[0].output
    await service.says("deploy.undo", "1.2", "1.1")  # a second time
    assert (await serving(service), identity(podman)) == ("1.1", good)


@pytest.mark.exhaustive
@pytest.mark.parametrize("use", ["docker", "podman"])
async def test_a_crash_loop_is_evidence_only_against_its_own_revision(service, podman, use):
    service.playbook["deploy"]["use"] = use
    await service.says("deploy.run", "1.0")
    assert await service.says("deploy.is_broken", "1.0") == ""
    await service.call("deploy.run", "1.2")
    async with asyncio.timeout(120):
        while "is in a crash loop" not in await service.says("deploy.is_broken", "1.2"):
            await asyncio.sleep(0.2)
    assert await service.says("deploy.is_broken", "1.1") == ""


async def test_the_undo_of_a_first_deployment_leaves_no_container(service, podman):
    assert await service.says("deploy.current") == ""
    await service.says("deploy.run")
    await service.says("deploy.undo", previous="")
    assert podman("ps", "--all", "--quiet") == ""


async def test_a_container_that_was_started_by_hand_comes_back_as_it_was(service, podman):
    podman("run", "--detach", f"--name={NAME}", f"--env=PORT={service.staging['vars']['port']}", "localhost/busybox")
    theirs = identity(podman)
    before = await service.says("deploy.current")
    assert before == "image localhost/busybox:latest"
    await service.says("deploy.run")
    assert await serving(service) == "1.0"
    await service.says("deploy.undo", previous=before)
    assert (await serving(service), identity(podman)) == ("latest", theirs)


async def test_podman_starts_the_live_container_at_boot_and_no_other(service, podman):
    service.playbook["deploy"]["options"] += ["--env=VERSION={revision}"]
    service.playbook["deploy"]["use"] = "podman"
    for revision in ("1.0", "1.1"):
        await service.says("deploy.run", revision)
    assert podman("ps", "--all", "--format={{.Names}}") == NAME
    podman("stop", "--time=0", NAME)
    podman("start", "--all", "--filter=restart-policy=always")  # what podman-restart.service runs
    assert await serving(service) == "1.1"
    await service.says("deploy.undo", "1.1", "1.0")
    assert await serving(service) == "1.0"
    assert "VERSION=1.0" in podman("container", "inspect", "--format={{.Config.Env}}", NAME)


async def test_a_missing_image_or_a_bad_option_leaves_the_old_container_serving(service, podman):
    service.playbook["deploy"] |= {"use": "podman", "image": "docker.io/billing"}  # a registry that Podman has blocked
    podman("tag", "localhost/billing:1.0", "docker.io/library/billing:1.0")
    await service.says("deploy.run")
    good = identity(podman)
    [verdict] = json.loads(await service.says("prechecks.deploy", "9.9"))
    assert (verdict["result"], "`podman pull docker.io/billing:9.9`" in verdict["advice"]) == ("failed", True)
    assert "blocked" in await service.refuses("deploy.run", "9.9")
    service.playbook["deploy"]["options"] = ["--pubish=80"]
    assert "--pubish" in await service.refuses("deploy.run")
    assert (await serving(service), identity(podman)) == ("1.0", good)


async def test_an_engine_that_is_down_is_not_taken_for_a_missing_container(service, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{service.folder}/s")
    assert "connect" in await service.refuses("deploy.current")
