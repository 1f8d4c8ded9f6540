"""`use: helm`. Each upgrade's description records the release revision that it replaces, and an undo goes to that."""

import json
import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from activities.presets import pods, registry, verdicts
from activities.presets.tool import Failed, Tool, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Guess, Service, Tooling, is_store
from twiceshy_core.config.presets.options import REVISION, Checked, Command, Text, Wait, Word, without_revision
from twiceshy_core.config.presets.preset import Preset, Supplies, command
from twiceshy_core.config.presets.repository import Repository, dig
from twiceshy_core.runs import revisions

_RECORD = "twiceshy: replaces revision "
_FOREIGN = "chart "  # no ticket's revision holds a space
_KEEP = "helm.sh/resource-policy"
_OURS = r"(-n|--namespace|--kube[\w-]+|--atomic|--rollback-on-failure|--description|--dry-run|--wait|--timeout)(=.*)?"
_Lasting = Annotated[Word, without_revision("each revision upgrades the same release")]


def _leave_the_release_to_us(words: tuple[str, ...]) -> tuple[str, ...]:
    if ours := next(filter(None, (re.fullmatch(_OURS, word) for word in words)), None):
        advice = "the preset waits and rolls back, and takes `namespace`, `context`, `wait` and the worker's KUBECONFIG"
        raise ValueError(f"leave out {ours[1]}; {advice}")
    return words


class Options(Preset):
    use: Literal["helm"]
    release: _Lasting
    """The name of the release, which is installed if it is missing."""
    chart: Text
    """A folder, an archive, `repository/name` or an `oci://` address."""
    set: Mapping[Word, Text] = {"image.tag": "{revision}"}
    """Values for the chart. The first that holds `{revision}` is read back to tell what is live."""
    values: tuple[Text, ...] = ()
    """Files of values."""
    namespace: _Lasting | None = None
    context: Word | None = None
    """The kubeconfig's context. By default, its current one."""
    wait: Wait | None = None
    """How long Helm waits for each hook, and for the release to be ready. By default, its own 5m."""
    options: Annotated[tuple[Text, ...], Checked(_leave_the_release_to_us)] = ()
    """What else `helm upgrade` takes, such as `[--create-namespace, --version=2.1.0]`."""
    tool: Annotated[Command, Checked(_leave_the_release_to_us)] = ("helm",)
    kubectl: Command = ("kubectl",)
    """It reads the pods and their logs."""

    prechecks = ("chart", "image")
    probe = ("release", "The release's last revisions, its newest pods' states, and why any is pending")

    def supplies(self) -> Supplies:
        readable = (key for key, value in self.set.items() if len(REVISION.findall(value)) == 1)
        if not (key := next((each for each in readable if re.fullmatch(r"[\w.-]+", each)), None)):
            raise ValueError('set: needs a value that holds {revision} once, as in {image.tag: "{revision}"}')
        place = {"release": self.release, "namespace": self.namespace, "context": self.context}
        pattern = REVISION.sub("*", self.set[key])
        call = partial(command, "helm", tool=self.tool, kubectl=self.kubectl, **place, key=key, pattern=pattern)
        # As text, or Helm would make a number of a revision such as 20260101.
        texts = [f"{name}={value}" for name, value in self.set.items() if REVISION.search(value)]
        others = [f"{name}={value}" for name, value in self.set.items() if not REVISION.search(value)]
        chart = {"chart": self.chart, "values": self.values, "set": others, "text": texts, "option": self.options}
        step = {
            "about": "Upgrades the Helm release to the new revision",
            "run": call("deploy", revision="{revision}", wait=self.wait, **chart),
            "current": call("current"),
            "undo": call("undo", revision="{previous}", wait=self.wait),
            "is_broken": call("is_broken", revision="{revision}"),
        }
        return Supplies(step, {"release": call("state")}, call("logs"))

    @classmethod
    def sentence(cls, call: Call) -> str:
        change = f"the chart {call['chart']} with {', '.join(call.all('text'))}"
        return f"upgrade the release {call['release']} to {change}, using `{shlex.join(_helm(call))}`"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        charts = [
            (path, dig(chart, "name"))
            for path, chart in repository.documents("name", "Chart.yaml")
            if dig(chart, "type") != "library" and not is_store(dig(chart, "name"), service.name)
        ]
        if not charts:
            return None
        path, _ = min(charts, key=lambda each: each[1] != service.name)
        guesses = (
            Guess("release", service.name + "-{environment}", "the release to upgrade, as `helm list` shows it"),
            Guess("set", {"image.tag": "{revision}"}, "the value that takes the revision"),
            Guess("context", "staging", "left out, so it is whichever Helm is set to", is_left_out=True),
            Guess("namespace", "staging", "left out, so it is whichever Helm is set to", is_left_out=True),
        )
        return Tooling(path, {"use": "helm", "chart": f"./{path.parent}".removesuffix("/.")}, guesses, rank=40)


class Helm:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._release = call["release"]
        self._helm = Tool(_helm(call))
        namespace = call["namespace"] or os.environ.get("HELM_NAMESPACE")
        context = call["context"] or os.environ.get("HELM_KUBECONTEXT")
        self._kubectl = Tool([*call.all("kubectl"), *_flags({"context": context, "namespace": namespace})])

    def current(self) -> str:
        """The ticket's revision, and not the release's, which a rollback raises. A failure since then is added."""
        if not (history := self._history()):
            return ""
        newest = history[0]
        live = _deployed(history)
        revision = self._revision(live) if live else "nothing"
        return revision if live is newest else f"{revision} (release revision {newest['revision']}: {newest['status']})"

    def state(self) -> str:
        history = self._changeable()
        return "missing" if not history else "deployed" if history[0]["status"] == "deployed" else "failed"

    def logs(self) -> str:
        return "\n".join(line for owner in self._owners() for line in pods.report(self._kubectl, owner))

    def precheck(self) -> str:
        try:
            manifest = json.loads(self._helm.ask(*self._upgrade(), "--dry-run=server", "--output=json"))["manifest"]
        except Failed as failure:
            advice = f"Mend it, until `{shlex.join([*self._helm.words, *self._upgrade(), '--dry-run=server'])}` passes."
            refused = verdicts.failed("chart", "Helm refuses the chart or its values", str(failure), advice)
            return json.dumps([refused, verdicts.unknown("image", "the chart did not render")])
        images = filter(self._is_new, sorted(set(re.findall(r"""(?m)^[ -]+image: +["']?([^\s"']+)""", manifest))))
        found = [registry.verdict(image, self._kubectl) for image in images]
        unnamed = verdicts.unknown("image", "no image in the chart has the revision as its tag")
        worst = min(found, key=lambda each: ("failed", "unknown", "passed").index(each["result"]), default=unnamed)
        return json.dumps([verdicts.passed("chart"), worst])

    def probe(self) -> str:
        lines = ["Revision {revision} is {status}: {description}".format_map(each) for each in self._history()[:3]]
        try:
            lines += map(pods.described, self._pods(*self._owners()))
        except Failed as failure:
            lines.append(str(failure))
        return "\n".join(lines) or f"There is no release {self._release}."

    def is_broken(self, older: Collection[str] = ()) -> str:
        """Only pods that run the revision count, so a database in the same chart cannot condemn it."""
        for owner in self._owners():
            template = owner["spec"]["template"]["spec"]
            images = [each["image"] for each in (*template["containers"], *template.get("initContainers", []))]
            new = [pod for pod in self._pods(owner) if _template(pod) not in older]
            if any(map(self._is_new, images)) and (evidence := pods.crash_loop(new)):
                return evidence
        return ""

    def deploy(self) -> None:
        live = _deployed(self._changeable())
        record = f"{_RECORD}{live['revision']}" if live else "twiceshy: first install"
        self._helm.show(*self._upgrade(), f"--description={record}", *self._waiting(), stop_if=self._breaks())

    def undo(self) -> None:
        """A bare `helm rollback` means "the one before", which may have failed, or be the one that is being undone."""
        history = self._changeable()
        if not self._call["revision"]:
            return self._uninstall() if history else None
        earlier = self._replaced(history)
        if earlier is not history[0]:
            for claim in self._claims(history[0]) - self._claims(earlier):
                self._keep(claim)
            self._helm.show("rollback", self._release, str(earlier["revision"]), *self._waiting())
        return None

    def _replaced(self, history: list[Any]) -> Any:
        """A failed upgrade loses its description, but leaves the revision that it was to replace as `deployed`."""
        wanted = self._call["revision"].partition(" (")[0]
        by_record = {f"{_RECORD}{each['revision']}": each for each in history}
        recorded = [by_record.get(each["description"]) for each in history]
        for each in filter(None, [*recorded[:1], _deployed(history), *recorded[1:]]):
            if self._revision(each) == wanted:
                return each
        choose = f"choose one from `{self._typed('history')}`, and run `{self._typed('rollback')} NUMBER`"
        raise Failed(f"the release {self._release} has no revision on record to go back to; {choose}")

    def _uninstall(self) -> None:
        if claims := self._claims(self._history()[0]):
            danger = f"uninstalling {self._release} would delete the data in {', '.join(sorted(claims))}"
            raise Failed(f"{danger}; if that can go, run `{self._typed('uninstall')}`")
        self._helm.show("uninstall", self._release, *self._waiting())

    def _claims(self, entry: Any) -> set[str]:
        """The PersistentVolumeClaims that Helm would delete along with this revision."""
        manifest = self._helm.ask("get", "manifest", self._release, f"--revision={entry['revision']}")
        if "PersistentVolumeClaim" not in manifest:
            return set()
        import yaml  # too slow for every call

        return {
            dig(each, "metadata", "name")
            for each in yaml.load_all(manifest, yaml.BaseLoader)
            if dig(each, "kind") == "PersistentVolumeClaim" and dig(each, "metadata", "annotations", _KEEP) != "keep"
        }

    def _keep(self, claim: str) -> None:
        if self._kubectl.ask("get", f"pvc/{claim}", "--ignore-not-found", "--output=name").strip():
            self._kubectl.show("annotate", "--overwrite", f"pvc/{claim}", f"{_KEEP}=keep")

    def _breaks(self) -> Callable[[], str] | None:
        """Pods from before are not held against it: they may be in a crash loop, and stay so while hooks run."""
        with suppress(Failed):
            return partial(self.is_broken, {_template(pod) for pod in self._pods(*self._owners())})
        return None

    def _upgrade(self) -> list[str]:
        call = self._call
        given = [f"--values={file}" for file in call.all("values")]
        for option, flag in (("set", "--set"), ("text", "--set-string")):
            for key, _, value in (pair.partition("=") for pair in call.all(option)):
                given.append(f"{flag}={key}=" + re.sub(r"[\\,{]", r"\\\g<0>", value))  # or a comma would set another
        return ["upgrade", "--install", self._release, call["chart"], *call.all("option"), *given]

    def _waiting(self) -> list[str]:
        return ["--wait", *_flags({"timeout": self._call["wait"]})]

    def _history(self) -> list[Any]:
        """The release's revisions, the newest first. There are none only if Helm says so."""
        try:
            history = json.loads(self._helm.ask("history", self._release, "--output=json"))
        except Failed as failure:
            if "release: not found" in str(failure):
                return []
            raise
        history.sort(key=lambda each: -each["revision"])
        return [] if history[0]["status"] == "uninstalled" else list(history)

    def _changeable(self) -> list[Any]:
        history = self._history()
        if history and (status := history[0]["status"]).startswith(("pending", "uninstalling")):
            live = _deployed(history)
            mend = f"{self._typed('rollback')} {live['revision']}" if live else self._typed("uninstall")
            stuck = f"the release {self._release} is {status}, since {history[0]['updated'][:19]}"
            raise Failed(f"{stuck}. If no other Helm is at work on it, run `{mend}`")
        return history

    def _revision(self, entry: Any) -> str:
        """One whose value does not fit is named by its chart, so that an undo can still be checked."""
        asked = ("get", "values", self._release, "--all", f"--revision={entry['revision']}", "--output=json")
        values = json.loads(self._helm.ask(*asked), parse_int=str, parse_float=str)
        start, _, end = map(re.escape, self._call["pattern"].partition("*"))
        fit = re.fullmatch(rf"{start}(\S+){end}", dig(values, *self._call["key"].split(".")))
        return fit[1] if fit else f"{_FOREIGN}{entry['chart']}"

    def _is_new(self, image: str) -> bool:
        return revisions.is_named(self._call["revision"], re.sub(r"^.*/|^[^:@]*", "", image))

    def _owners(self) -> list[Any]:
        """What owns the newest pods of each of the release's workloads."""
        asked = ("get", "deployments,statefulsets,daemonsets", "--selector=app.kubernetes.io/managed-by=Helm")
        owners = []
        for each in json.loads(self._kubectl.ask(*asked, "--output=json"))["items"]:
            if dig(each, "metadata", "annotations", "meta.helm.sh/release-name") == self._release:
                owners += pods.replica_sets(self._kubectl, each)[:1] if each["kind"] == "Deployment" else [each]
        return owners

    def _pods(self, *owners: Any) -> list[Any]:
        found = (pod for owner in owners for pod in pods.owned(self._kubectl, "pods", owner))
        return [pod for pod in found if "deletionTimestamp" not in pod["metadata"]]

    def _typed(self, verb: str) -> str:
        return shlex.join([*self._helm.words, verb, self._release])


def _helm(call: Call) -> list[str]:
    return [*call.tool, *_flags({"kube-context": call["context"], "namespace": call["namespace"]})]


def _flags(values: Mapping[str, str | None]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value]


def _deployed(history: list[Any]) -> Any:
    return next((each for each in history if each["status"] == "deployed"), None)


def _template(pod: Any) -> str:
    labels = pod["metadata"].get("labels", {})
    return str(labels.get("pod-template-hash") or labels.get("controller-revision-hash"))


if __name__ == "__main__":
    main(Helm)
