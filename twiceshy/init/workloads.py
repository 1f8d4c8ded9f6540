"""Which of the containers that a repository describes is its service."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from twiceshy_core.config.presets.clues import Clue, Options, Tooling, is_store, words
from twiceshy_core.config.presets.repository import Repository, dig, items

_NAME = r"[A-Za-z0-9][\w.-]{0,50}"
_DOCKERFILES = ("Dockerfile", "Containerfile", "Dockerfile.*", "*.Dockerfile")
_BESIDE = {"frontend", "worker", "celery", "cron", "proxy", "nginx", "envoy", "traefik", "exporter", "docs"}
_BESIDE |= {"dev", "local", "override", "test", "debug"}
_CHECK = r"://[^\s/:]+(?::(\d{2,5}))?(/[\w/.-]*)"


class Workload(NamedTuple):
    tooling: Tooling
    name: str
    """What it is called, to tell it from a database or a sidecar."""
    port: Clue | None = None
    health: Clue | None = None


def service(repository: Repository, name: str) -> Workload | None:
    """A Deployment if one may be the service, else a container that the repository builds."""

    def rank(each: Workload) -> tuple[bool, ...]:
        beside = bool(words(f"{each.name} {each.tooling.source}") & (_BESIDE - words(name)))
        return beside, name != each.tooling.options.get("deployment"), name not in each.name, not each.health

    for kinds in ([_deployments], [_composed, _dockerfiles]):
        found = [each for kind in kinds for each in kind(repository) if not is_store(each.name, name)]
        if found:
            return min(found, key=rank)
    return None


def _deployments(repository: Repository) -> Iterator[Workload]:
    for path, document in repository.documents("Deployment", "*.yaml", "*.yml"):
        if dig(document, "kind") != "Deployment" or not re.fullmatch(_NAME, name := dig(document, "metadata", "name")):
            continue
        options: Options = {"use": "kubernetes", "deployment": name}
        if re.fullmatch(_NAME, namespace := dig(document, "metadata", "namespace")):
            options["namespace"] = namespace
        for _, container in items(document, "spec", "template", "spec", "containers"):
            if image := dig(container, "image"):
                called = f"{name} {dig(container, 'name')} {image.rpartition('/')[2].partition(':')[0]}"
                yield Workload(Tooling(path, options | _image(image)), called, *_probed(path, container))


def _probed(path: Path, container: Any) -> tuple[Clue | None, Clue | None]:
    ports = {dig(each, "name"): dig(each, "containerPort") for _, each in items(container, "ports")}
    for kind in ("readinessProbe", "livenessProbe"):
        if health := re.match(r"/[\w/.-]*", dig(container, kind, "httpGet", "path")):
            port = dig(container, kind, "httpGet", "port")
            return _port(path, ports.get(port, port)), Clue(path, health[0])
    return _port(path, ports.get("http") or dig(container, "ports", 0, "containerPort")), None


def _composed(repository: Repository) -> Iterator[Workload]:
    built = {str(each.tooling.source): each for each in _dockerfiles(repository)}
    for path, document in repository.documents("build", "compose*.y*ml", "docker-compose*.y*ml"):
        for name, each in items(document, "services"):
            context = dig(each, "build") or dig(each, "build", "context")
            file = dig(each, "build", "dockerfile")
            places = (os.path.normpath(path.parent / context / guess) for guess in (file, *_DOCKERFILES[:2]) if guess)
            if (context or file) and (base := next((built[place] for place in places if place in built), None)):
                test = [dig(each, "healthcheck", "test"), *(word for _, word in items(each, "healthcheck", "test"))]
                port, health = _checked(path, " ".join(map(dig, test)))
                tooling = Tooling(path, base.tooling.options | _image(dig(each, "image")))
                yield Workload(tooling, f"{name} {base.name}", port or base.port, health or base.health)


def _dockerfiles(repository: Repository) -> Iterator[Workload]:
    for path, text in repository.texts(*_DOCKERFILES):
        _, *stages = re.split(r"(?im)^\s*FROM\s", text.replace("\\\n", " "))
        if stages:
            port, health = _checked(path, " ".join(re.findall(r"(?im)^\s*HEALTHCHECK\b.*", stages[-1])))
            said = re.findall(r"(?im)^\s*EXPOSE\s+(\d+)", stages[-1])
            said += re.findall(r"(?:--port|--bind|-b|\bPORT)[\"', =]+(?:[\d.]*:)?(\d+)\b", stages[-1])
            tooling = Tooling(path, {"use": "podman" if path.name == "Containerfile" else "docker"})
            yield Workload(tooling, str(path), port or _port(path, "".join(said[:1])), health)


def _checked(path: Path, command: str) -> tuple[Clue | None, Clue | None]:
    found = re.search(_CHECK, command)
    return (_port(path, found[1] or ""), Clue(path, found[2])) if found else (None, None)


def _port(path: Path, text: str) -> Clue | None:
    return Clue(path, text) if re.fullmatch(r"[0-9]{2,5}", text) and int(text) <= 65535 else None


def _image(name: str) -> Options:
    """Without its tag, unless the rest is a template too."""
    match = re.fullmatch(r"((?:[a-z0-9][\w.:-]*/)*[a-z0-9][a-z0-9_.-]*)(?:[:@][^/]*)?", name)
    return {"image": match[1]} if match else {}
