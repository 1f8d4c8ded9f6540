"""The Kubernetes preset and its example, on a real API server and controllers. Only the kubelet is played."""

import asyncio
import json
import re
import ssl
import subprocess
import tarfile
from contextlib import closing, suppress
from uuid import uuid4

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from activities.presets import pods
from tests.support.components import free_port
from tests.support.kubernetes import Kubernetes
from tests.support.project import Project
from tests.support.team import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
_WAITING = {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}


@pytest.fixture(scope="module")
def cluster():
    with closing(Kubernetes()) as cluster:
        cluster.start()
        yield cluster


class Kubelet:
    """Makes pods ready, unless their tag starts with "bad", and answers for those that are."""

    def __init__(self, api, namespace):
        self._api = api
        self._pods = f"/api/v1/namespaces/{namespace}/pods"
        self._ready = []

    async def run(self):
        while True:
            pods = {pod["metadata"]["name"]: pod for pod in (await self._api.get(self._pods)).json()["items"]}
            tags = {name: pod["spec"]["containers"][0]["image"].rpartition(":")[2] for name, pod in pods.items()}
            self._ready = [tag for tag in tags.values() if not tag.startswith("bad")]
            for name, pod in pods.items():
                if "containerStatuses" not in pod["status"]:
                    await self._report(name, tags[name] in self._ready)
            await asyncio.sleep(0.1)

    async def health(self, request):
        return web.json_response(self._ready)

    async def _report(self, pod, ready):
        container = {"name": "web", "ready": ready, "state": {"running": {}} if ready else _WAITING}
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}
        await self._api.patch(
            f"{self._pods}/{pod}/status",
            content=json.dumps({"status": status | {"containerStatuses": [container]}}),
            headers={"content-type": "application/merge-patch+json"},
        )


@pytest.fixture
async def service(tmp_path, cluster, monkeypatch):
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    service = Project("kubernetes", tmp_path)
    namespace = uuid4().hex
    app = web.Application()
    service.kubectl = lambda *words: cluster.kubectl(f"--namespace={namespace}", *words)
    service.kubectl("create", "namespace", namespace)
    service.kubectl("apply", f"--filename={tmp_path}/deployment.yaml")
    settle(service)
    trust = ssl.create_default_context(cafile=cluster.certificate)
    login = {"authorization": f"Bearer {cluster.token}"}
    async with httpx.AsyncClient(base_url=cluster.url, verify=trust, headers=login, trust_env=False, timeout=60) as api:
        kubelet = Kubelet(api, namespace)
        app.router.add_get("/healthz", kubelet.health)
        async with TestServer(app, host="127.0.0.1") as server:
            service.staging |= {"url": str(server.make_url("")), "vars": {"namespace": namespace}}
            service.playbook["smoke"]["every"] = "50ms"
            running = asyncio.create_task(kubelet.run())
            yield service
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running


def patch(service, **spec):
    service.kubectl("patch", "deployment/billing", "--patch", json.dumps({"spec": spec}))
    settle(service)


def settle(service):
    """Until the controller has made the ReplicaSet, or it would skip it for the next change's."""
    generation = service.kubectl("get", "deployment/billing", "--output=jsonpath={.metadata.generation}")
    seen = f"--for=jsonpath={{.status.observedGeneration}}={generation}"
    service.kubectl("wait", "deployment/billing", seen, "--timeout=100s")


def images(service):
    return service.kubectl("get", "deployment/billing", "--output=jsonpath={..image}").split()


async def test_the_example_deploys_and_a_rollout_that_misses_its_deadline_is_undone(service, team):
    first = await team.run(1, revision="1.0")
    assert (first.run.status, first.trials[0].facts["strategy"]) == ("deployed", "rolling")
    patch(service, progressDeadlineSeconds=10)  # the undo must make progress within it too

    (trial,) = (await team.run(2, revision="bad1")).trials

    assert (trial.failure.step, trial.rolled_back) == ("deploy", True)
    assert "exceeded its progress deadline" in trial.failure.output
    assert "ImagePullBackOff" in trial.failure.logs
    assert "Container web: ImagePullBackOff" in trial.failure.probes[0].output
    await service.says("deploy.undo", "bad1", "1.0")  # a second time
    assert images(service) == ["localhost/billing:1.0"]


async def test_a_rollout_may_be_given_less_time_and_is_undone_even_with_no_history(service):
    service.playbook["deploy"]["wait"] = "1s"
    assert re.search("timed out|context deadline", await service.refuses("deploy.run", "bad1"))
    old = service.kubectl(
        "get", "replicasets", "--output=jsonpath={range .items[*]}{.metadata.name} {..image}{'\\n'}{end}"
    )
    service.kubectl("delete", "replicaset", next(line.split()[0] for line in old.splitlines() if ":0.9" in line))
    await service.says("deploy.undo", "bad1", "0.9")
    assert images(service) == ["localhost/billing:0.9"]


async def test_init_containers_of_the_same_image_move_too_and_sidecars_stay(service):
    more = {"containers": [{"name": "proxy", "image": "envoy:1"}]}
    more["initContainers"] = [{"name": "assets", "image": "localhost/billing:0.8"}]
    patch(service, template={"spec": more})
    await service.says("deploy.run", "1.0")
    assert sorted(images(service)) == ["envoy:1", "localhost/billing:1.0", "localhost/billing:1.0"]
    await service.says("deploy.undo", "1.0", "0.9")
    assert sorted(images(service)) == ["envoy:1", "localhost/billing:0.8", "localhost/billing:0.9"]
    service.playbook["deploy"]["image"] = "elsewhere/billing"
    assert "set `container` to one of proxy, web" in await service.refuses("deploy.current")


async def test_a_paused_or_missing_deployment_is_found_before_any_change(service):
    patch(service, paused=True)
    assert "kubectl rollout resume deployment/billing" in await service.refuses("facts.strategy")
    service.playbook["deploy"]["deployment"] = "biling"
    assert "deployment/biling does not exist" in await service.refuses("deploy.current")


async def test_an_image_is_missing_only_if_its_registry_says_so_and_no_node_has_it(service, cluster, monkeypatch):
    async def result(revision):
        return json.loads(await service.says("prechecks.deploy", revision))[0]["result"]

    monkeypatch.setenv("DOCKER_CONFIG", str(service.folder))
    address = f"127.0.0.1:{free_port()}"
    service.playbook["deploy"]["image"] = f"{address}/billing"
    tarfile.open(service.folder / "layer.tar", "w").close()
    with subprocess.Popen(["crane", "registry", "serve", f"--address={address}"]) as registry:
        try:
            push = ["crane", "append", "--new_layer=layer.tar", f"--new_tag={address}/billing:1.0"]
            await eventually(lambda: subprocess.run(push, cwd=service.folder).returncode == 0)
            node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "loaded"}}
            node["status"] = {"images": [{"names": [f"{address}/billing:1.2"]}]}
            cluster.kubectl("create", "--filename=-", stdin=json.dumps(node))
            assert [await result(each) for each in ("1.0", "1.1", "1.2")] == ["passed", "failed", "unknown"]
        finally:
            registry.kill()
    assert await result("1.1") == "unknown"


@pytest.mark.exhaustive
async def test_a_failed_rollout_is_evidence_only_against_its_own_revision(service):
    assert await service.says("deploy.is_broken", "0.9") == ""
    patch(service, progressDeadlineSeconds=2)
    await service.refuses("deploy.run", "bad1")
    assert "The rollout has failed" in await service.says("deploy.is_broken", "bad1")
    assert await service.says("deploy.is_broken", "1.1") == ""


def test_a_crash_loop_is_certain_only_in_every_pod_and_after_more_than_one_restart():
    def pod(restarts):
        container = {"name": "web", "restartCount": restarts, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
        return {"metadata": {"name": "web"}, "status": {"phase": "Running", "containerStatuses": [container]}}

    assert "CrashLoopBackOff" in pods.crash_loop([pod(2), pod(3)])
    assert pods.crash_loop([pod(2), pod(1)]) == pods.crash_loop([]) == ""


def test_the_probe_says_why_a_pod_is_pending():
    unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"}
    pod = {"metadata": {"name": "web"}, "status": {"phase": "Pending", "conditions": [unplaced]}}
    assert pods.described(pod) == "Pod web is Pending. Unschedulable: Insufficient cpu"
