"""The Compose preset and its example. The real Docker Compose speaks to Podman's Docker API."""

import json
from contextlib import closing

import httpx
import pytest
import yaml

from tests.support.components import free_port
from tests.support.containers import Podman
from tests.support.project import Project

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
SLEEPER = ["sh", "-c", "trap exit TERM; sleep 1000 & wait"]


@pytest.fixture(scope="module")
def podman():
    with closing(Podman()) as podman:
        podman.image("localhost/billing:1.0")
        podman.image("localhost/billing:1.1")
        podman.image("localhost/billing:1.2", script="echo 'fatal: PAYMENTS_URL is not set' >&2; exit 3")
        podman.install_compose()
        yield podman


@pytest.fixture
def service(tmp_path, podman, monkeypatch):
    for name, value in podman.environment.items():
        monkeypatch.setenv(name, value)
    service = Project("compose", tmp_path)
    port = free_port()
    service.staging |= {"url": f"http://127.0.0.1:{port}", "vars": {"port": port}}
    service.playbook["smoke"] |= {"within": "10m", "every": "50ms"}  # longer than a test may take
    yield service
    podman.remove_containers()
    podman("volume", "rm", "--all")


def declare(service, **services):
    """Add to the example's services, or change them."""
    document = yaml.safe_load((service.folder / "compose.yaml").read_text())
    for name, fields in services.items():
        document["services"].setdefault(name, {"network_mode": "host"}).update(fields)
    service.write("compose.yaml", yaml.safe_dump(document))


def started(podman, name):
    return podman("container", "inspect", "--format={{.Id}} {{.State.StartedAt}}", f"billing-staging-{name}-1")


async def test_the_example_deploys_and_a_crash_loop_is_undone_at_once_while_the_database_runs_on(service, team, podman):
    first = await team.run(1, revision="1.1")
    assert (first.run.status, first.trials[0].facts["containers"]) == ("deployed", "missing")
    database = started(podman, "db")
    declare(service, db={"environment": {"TUNED": "yes"}})  # for which a plain `up` would recreate it

    report = await team.run(2, revision="1.2")

    (trial,) = report.trials
    assert (trial.failure.step, trial.rolled_back, report.run.live) == ("smoke", True, {"deploy": "1.1"})
    assert "crash loop" in f"{trial.failure.headline} {trial.failure.output}"
    assert "PAYMENTS_URL is not set" in trial.failure.logs
    assert "billing-staging-web-1 runs localhost/billing:1.2" in trial.failure.probes[0].output
    web = started(podman, "web")
    await service.says("deploy.undo", "1.2", "1.1")  # a second time
    assert httpx.get(service.staging["url"] + "/healthz", trust_env=False).text == "1.1"
    assert (started(podman, "web"), started(podman, "db")) == (web, database)
    assert podman("exec", "billing-staging-db-1", "cat", "/data/starts") == "started"


@pytest.mark.exhaustive
async def test_volumes_outlast_a_release_and_the_undo_of_the_first(service, podman):
    declare(service, web={"volumes": ["/uploads"]})
    await service.says("deploy.run", "1.0")
    podman("exec", "billing-staging-web-1", "sh", "-c", "echo kept > /uploads/a")
    volumes = set(podman("volume", "ls", "--quiet").split())
    await service.says("deploy.run", "1.1")
    assert podman("exec", "billing-staging-web-1", "cat", "/uploads/a") == "kept"
    for _ in range(2):
        await service.says("deploy.undo", "1.1", "")
    assert await service.says("deploy.current") == ""
    assert podman("ps", "--format={{.Names}}") == "billing-staging-db-1"
    assert set(podman("volume", "ls", "--quiet").split()) == volumes


@pytest.mark.exhaustive
async def test_a_job_runs_only_in_a_deploy_and_a_dependent_proxy_is_not_restarted(service, podman):
    job = {"image": "localhost/billing:${REVISION}", "volumes": ["data:/data"]}
    job["command"] = ["sh", "-c", "echo ${REVISION} >> /data/jobs"]
    proxy = {"image": "localhost/billing:1.0", "command": SLEEPER}
    proxy["depends_on"] = {"web": {"condition": "service_started", "restart": True}}
    web = {"depends_on": {"job": {"condition": "service_completed_successfully"}}}
    declare(service, job=job, proxy=proxy, web=web)
    await service.says("deploy.run", "1.0")
    before = started(podman, "proxy")
    await service.says("deploy.run", "1.1")
    assert await service.says("deploy.is_broken", "1.1") == ""
    await service.says("deploy.undo", "1.1", "1.0")
    assert (await service.says("deploy.current"), started(podman, "proxy")) == ("1.0", before)
    assert podman("exec", "billing-staging-db-1", "cat", "/data/jobs").split() == ["1.0", "1.1"]


@pytest.mark.exhaustive
async def test_each_service_goes_back_to_what_it_ran_even_if_that_was_no_revision(service, podman):
    podman("tag", "localhost/billing:1.0", "localhost/old:latest")
    declare(service, worker={"image": "localhost/old:latest", "command": SLEEPER})
    await service.says("deploy.run", "1.0")
    declare(service, worker={"image": "localhost/billing:${REVISION}"})
    before = await service.says("deploy.current")
    assert before == "web=1.0, worker=image localhost/old:latest"
    await service.says("deploy.run", "1.1")
    assert await service.says("deploy.current") == "1.1"
    await service.says("deploy.undo", "1.1", before)
    assert await service.says("deploy.current") == before


@pytest.mark.exhaustive
async def test_a_missing_image_a_wrong_variable_and_an_engine_that_is_down_are_named(service, podman, monkeypatch):
    podman("tag", "localhost/billing:1.0", "docker.io/library/billing:1.0")
    declare(service, web={"image": "docker.io/library/billing:${REVISION}"})  # a registry that Podman has blocked
    await service.says("deploy.run", "1.0")
    web = started(podman, "web")
    [verdict] = json.loads(await service.says("prechecks.deploy", "9.9"))
    assert (verdict["result"], "docker pull docker.io/library/billing:9.9" in verdict["advice"]) == ("failed", True)
    await service.refuses("deploy.run", "9.9")
    assert started(podman, "web") == web
    with monkeypatch.context() as patched:
        patched.setenv("DOCKER_HOST", f"unix://{service.folder}/s")
        assert "connect" in await service.refuses("deploy.current")
    service.playbook["deploy"]["variable"] = "TAG"
    assert "no image in compose.yaml takes TAG" in await service.refuses("deploy.current")
