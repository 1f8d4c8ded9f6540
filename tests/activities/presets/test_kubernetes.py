"""The Kubernetes and Helm presets and their examples, on a real API server and controllers. Only the kubelet is played.

They share a file because CI gives each file to one process, and so the control plane starts once.
"""

import asyncio
import json
import os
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
from tests.support.components import COMPONENTS, free_port
from tests.support.kubernetes import Kubernetes
from tests.support.project import Project
from tests.support.team import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]
_WAITING = {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}
_CRASHING = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "restartCount": 3}


@pytest.fixture(scope="module")
def cluster():
    with closing(Kubernetes()) as cluster:
        cluster.start()
        yield cluster


class Kubelet:
    """Makes pods ready, unless their tag starts with "bad" or "crash", and answers for those that are."""

    def __init__(self, api, namespace):
        self._api = api
        self._pods = f"/api/v1/namespaces/{namespace}/pods"
        self._ready = []

    async def run(self):
        while True:
            pods = {pod["metadata"]["name"]: pod for pod in (await self._api.get(self._pods)).json()["items"]}
            tags = {name: pod["spec"]["containers"][0]["image"].rpartition(":")[2] for name, pod in pods.items()}
            self._ready = [tag for tag in tags.values() if not tag.startswith(("bad", "crash"))]
            for name, pod in pods.items():
                if "containerStatuses" not in pod["status"]:
                    await self._report(name, tags[name])
            await asyncio.sleep(0.1)

    async def health(self, request):
        return web.json_response(self._ready)

    async def _report(self, pod, tag):
        ready = tag in self._ready
        container = {"name": "web", "ready": ready, "state": {"running": {}} if ready else _WAITING}
        container |= _CRASHING if tag.startswith("crash") else {}
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}
        await self._api.patch(
            f"{self._pods}/{pod}/status",
            content=json.dumps({"status": status | {"containerStatuses": [container]}}),
            headers={"content-type": "application/merge-patch+json"},
        )


@pytest.fixture
async def service(request, tmp_path, cluster, monkeypatch):
    """The Kubernetes example, or for `with_helm` the Helm one."""
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    helm = getattr(request, "param", None)
    service = Project("helm" if helm else "kubernetes", tmp_path)
    namespace = uuid4().hex
    app = web.Application()
    service.kubectl = lambda *words: cluster.kubectl(f"--namespace={namespace}", *words)
    service.helm = lambda *words: subprocess.check_output(["helm", f"--namespace={namespace}", *words], text=True)
    if helm:
        assert (COMPONENTS / helm).exists(), "This test needs Helm. Run .ci/install/helm"
        monkeypatch.setenv("PATH", f"{COMPONENTS}/{helm}/bin", prepend=os.pathsep)
        for kind in ("CACHE", "CONFIG", "DATA"):
            monkeypatch.setenv(f"HELM_{kind}_HOME", str(tmp_path / ".helm"))
    else:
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


def with_helm(*, in_ci=False):
    """Helm 4 and Helm 3, of which CI runs at most the first."""
    slow = pytest.mark.exhaustive
    versions = [pytest.param("helm4", marks=() if in_ci else slow), pytest.param("helm3", marks=slow)]
    return pytest.mark.parametrize("service", versions, indirect=True)


def history(service):
    """Each release revision's description, or its status if it did not go well."""
    found = json.loads(service.helm("history", "billing", "--output=json"))
    return [each["description"] if each["status"] in ("deployed", "superseded") else each["status"] for each in found]


@with_helm(in_ci=True)
async def test_helm_installs_goes_back_to_the_recorded_revision_and_leaves_a_pending_one_to_a_person(service, team):
    service.playbook["deploy"]["wait"] = "1h"  # so only the crash loop can end the bad upgrade
    first = await team.run(1, revision="1.10")
    assert (first.run.status, first.trials[0].facts["release"], first.run.live) == (
        "deployed",
        "missing",
        {"deploy": "1.10"},
    )

    second = await team.run(2, revision="crash1")

    (trial,) = second.trials
    assert (trial.failure.step, trial.rolled_back, second.run.live) == ("deploy", True, {"deploy": "1.10"})
    assert "CrashLoopBackOff" in trial.failure.output
    assert "CrashLoopBackOff" in trial.failure.logs
    await service.says("deploy.undo", "crash1", "1.10")  # a second time, when "the one before" is the bad one
    assert history(service)[1:] == ["failed", "Rollback to 1"]
    assert images(service) == ["localhost/billing:1.10"]
    await team.answer(second.run.id, "abort")

    upgrade = ["helm", "upgrade", "billing", "chart", "--set=image.tag=bad1", "--wait"]
    with subprocess.Popen([*upgrade, "-n", service.staging["vars"]["namespace"]], cwd=service.folder) as killed:
        try:
            await eventually(lambda: history(service)[-1] == "pending-upgrade")
        finally:
            killed.kill()

    stuck = await team.run(3, revision="1.11")

    assert (stuck.run.question.reason, stuck.trials) == ("unsafe_state", ())
    assert re.search(r"is pending-upgrade.* run `helm --namespace=\w+ rollback billing 3`", stuck.run.question.why)
    assert "is pending-upgrade" in await service.refuses("deploy.run", "1.11")
    assert len(history(service)) == 4


@with_helm()
async def test_helm_takes_back_new_values_of_the_live_revision_and_a_release_made_by_hand(service):
    service.helm("install", "billing", str(service.folder / "chart"), "--create-namespace")
    by_hand = await service.says("deploy.current")
    assert by_hand == "chart billing-0.1.0"
    await service.says("deploy.run", "20260101")
    service.playbook["deploy"]["set"] |= {"replicas": "2", "podNote": "a,replicas=9"}
    await service.says("deploy.run", "20260101")
    assert json.loads(service.helm("get", "values", "billing", "--output=json")) == {
        "image": {"tag": "20260101"},
        "replicas": 2,
        "podNote": "a,replicas=9",
    }
    for _ in range(2):
        await service.says("deploy.undo", "20260101", "20260101")
    assert history(service)[3:] == ["Rollback to 2"]
    assert "no revision on record" in await service.refuses("deploy.undo", "20260101", "0.1")
    await service.says("deploy.undo", "20260101", by_hand)
    assert (await service.says("deploy.current"), images(service)) == (by_hand, ["localhost/billing:latest"])


@with_helm()
async def test_helm_undoes_a_failed_install_but_deletes_no_volume(service):
    assert "CrashLoopBackOff" in await service.refuses("deploy.run", "crash1")
    assert await service.says("deploy.current") == "nothing (release revision 1: failed)"
    assert "CrashLoopBackOff" in await service.says("deploy.is_broken", "crash1")
    assert await service.says("deploy.is_broken", "1.0") == ""
    for _ in range(2):
        await service.says("deploy.undo", "crash1", "")
    assert await service.says("deploy.current") == ""

    await service.says("deploy.run", "1.0")
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "uploads"}}
    claim["spec"] = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    service.write("chart/templates/claim.yaml", json.dumps(claim))
    service.playbook["deploy"]["wait"] = "2s"  # nothing here binds a claim
    await service.refuses("deploy.run", "1.1")
    assert "would delete the data in uploads" in await service.refuses("deploy.undo", "1.1", "")
    del service.playbook["deploy"]["wait"]
    await service.says("deploy.undo", "1.1", "1.0")
    assert await service.says("deploy.current") == "1.0"
    assert "deletionTimestamp" not in json.loads(service.kubectl("get", "pvc/uploads", "--output=json"))["metadata"]


@with_helm()
async def test_helm_finds_a_bad_chart_first_and_blames_no_earlier_crash_loop(service):
    async def results():
        return [each["result"] for each in json.loads(await service.says("prechecks.deploy"))]

    service.helm("install", "billing", str(service.folder / "chart"), "--create-namespace", "--set=image.tag=crash1")
    await eventually(lambda: "CrashLoopBackOff" in service.kubectl("get", "pods"))
    hook = {"apiVersion": "batch/v1", "kind": "Job"}
    hook["metadata"] = {"name": "migrate", "annotations": {"helm.sh/hook": "pre-upgrade"}}
    hook["spec"] = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}
    service.write("chart/templates/hook.yaml", json.dumps(hook))
    service.playbook["deploy"]["wait"] = "6s"  # nothing here runs a Job
    said = await service.refuses("deploy.run", "crash1")
    assert ("pre-upgrade" in said, "CrashLoopBackOff" in said) == (True, False)
    assert await service.says("deploy.current") == "crash1 (release revision 2: failed)"

    assert await results() == ["passed", "unknown"]
    service.write("chart/templates/hook.yaml", '{{ required "set the key" .Values.key }}')
    assert await results() == ["failed", "unknown"]
