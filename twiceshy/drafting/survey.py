"""What a repository shows of how it is migrated, deployed and checked."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from twiceshy.drafting.repository import Repository, dig

_NAME = r"[A-Za-z0-9][\w.-]{0,50}"
_DOCKERFILES = ("Dockerfile", "Containerfile", "Dockerfile.*", "*.Dockerfile")
_COMPOSE = ("compose.y*ml", "docker-compose.y*ml")
_CODE = ("*.py", "*.js", "*.ts", "*.go", "*.rb", "*.java", "*.kt", "*.rs", "*.cs", "*.php", "*.ex")
_DEPENDENCIES = ("requirements*.txt", "pyproject.toml", "Pipfile", "package.json", "go.mod", "Gemfile", "pom.xml")
_HEALTH = r"(?:health(?:z|[-_]?check)?|readyz?|livez)/?"


class Clue(NamedTuple):
    source: Path
    value: str


class Tooling(NamedTuple):
    """A preset, and the options that the source gives for it."""

    source: Path
    options: dict[str, str | list[str]]


@dataclass(frozen=True)
class Survey:
    name: str
    migrate: Tooling | None
    deploy: Tooling | None
    port: Clue | None
    health: Clue | None
    flags: Clue | None
    has_env_file: bool

    @property
    def sources(self) -> list[str]:
        clues = (self.migrate, self.deploy, self.port, self.health, self.flags)
        return list(dict.fromkeys(shown(clue.source) for clue in clues if clue))


def survey(root: Path) -> Survey | None:
    """None if there is nothing that a preset could drive."""
    repository = Repository(root)
    name = re.sub(r"[^a-z0-9]+", "-", root.resolve().name.lower())[:50].strip("-") or "service"
    deploy, port, health = _kubernetes(repository, name) or (_container(repository), None, None)
    if not (migrate := _migrations(repository)) and not deploy:
        return None

    def clue(expression: str, *patterns: str) -> Clue | None:
        return Clue(*found) if (found := repository.search(expression, *patterns)) else None

    port = port or clue(r"(?im)^\s*EXPOSE\s+(\d{2,5})\b", *_DOCKERFILES)
    port = port or clue(r"(?:--port|--bind|-b|PORT)[\"', =]+(?:[\d.]*:)?(\d{2,5})\b", *_DOCKERFILES, "Procfile")
    health = health or clue(r"(?is)HEALTHCHECK.{0,300}?://[^\s/]+(/[\w/.-]*)", *_DOCKERFILES)
    health = health or clue(rf"""(?:["'](?=/)|path\(r?["']\^?)((?:/[\w/]*?)?(?<![^/"'^]){_HEALTH})\$?["']""", *_CODE)
    flags = clue(r"(?i)(unleash|openfeature|open-feature)", *_DEPENDENCIES)
    flags = flags or clue(r"(?i)(launchdarkly|flagsmith|growthbook|flipper|django-waffle)", *_DEPENDENCIES)
    return Survey(name, migrate, deploy, port, health, flags, (root / ".env").is_file())


def shown(path: Path) -> str:
    """On one line, whatever the name holds."""
    return repr(str(path))[1:-1]


def _migrations(repository: Repository) -> Tooling | None:
    options: dict[str, str | list[str]]
    if found := repository.search(r"(django)", "manage.py"):
        folder, options, program = found[0].parent, {"use": "django"}, ["python", "manage.py"]
    elif found := repository.search(r"(?m)^\s*(script_location)", "alembic.ini", "pyproject.toml"):
        folder, options, program = found[0].parent, {"use": "alembic"}, ["alembic"]
    elif found := repository.search(r"(flask_migrate)", "alembic.ini"):
        program = ["flask", "db"]
        folder, options = found[0].parent.parent, {"use": "alembic", "tool": program}
    else:
        return None
    if folder.parts:
        options["folder"] = str(folder)
    here = repository.root / folder
    if manager := next((name for name in ("uv", "poetry") if (here / f"{name}.lock").exists()), None):
        options["via"] = [manager, "run"]
    elif venv := next((name for name in (".venv", "venv") if (here / name / "bin" / program[0]).exists()), None):
        options["tool"] = [f"{venv}/bin/{program[0]}", *program[1:]]
    return Tooling(found[0], options)


def _kubernetes(repository: Repository, name: str) -> tuple[Tooling, Clue | None, Clue | None] | None:
    """Of several Deployments, the one that is named like the repository, or else one that answers HTTP."""
    found = []
    for path, document in repository.documents("Deployment", "*.yaml", "*.yml"):
        container = ("spec", "template", "spec", "containers", 0)
        deployment, image = dig(document, "metadata", "name"), dig(document, *container, "image")
        if dig(document, "kind") != "Deployment" or not re.fullmatch(_NAME, deployment) or not image:
            continue
        options: dict[str, str | list[str]] = {"use": "kubernetes", "deployment": deployment}
        if re.fullmatch(_NAME, namespace := dig(document, "metadata", "namespace")):
            options["namespace"] = namespace
        probes = [dig(document, *container, f"{kind}Probe", "httpGet", "path") for kind in ("readiness", "liveness")]
        port = dig(document, *container, "ports", 0, "containerPort")
        health = next((Clue(path, each) for each in probes if re.fullmatch(r"/[\w/.-]*", each)), None)
        tooling = Tooling(path, options | _image(image))
        rank = (name != deployment, name not in f"{deployment} {image}", not health)
        found.append((rank, (tooling, Clue(path, port) if re.fullmatch(r"\d{2,5}", port) else None, health)))
    return min(found, key=lambda each: each[0])[1] if found else None


def _container(repository: Repository) -> Tooling | None:
    if not (found := repository.search(r"(?im)^\s*(FROM)\s", *_DOCKERFILES)):
        return None
    options: dict[str, str | list[str]] = {"use": "podman" if found[0].name == "Containerfile" else "docker"}
    for path, document in repository.documents("build", *_COMPOSE):
        services = document.get("services") if isinstance(document, dict) else None
        for service in services.values() if isinstance(services, dict) else ():
            if (image := _image(dig(service, "image"))) and "build" in service:
                return Tooling(path, options | image)
    return Tooling(found[0], options)


def _image(name: str) -> dict[str, str | list[str]]:
    """Without its tag, unless the rest is a template too."""
    match = re.fullmatch(r"((?:[a-z0-9][\w.:-]*/)*[a-z0-9][a-z0-9_.-]*)(?:[:@][^/]*)?", name)
    return {"image": match[1]} if match else {}
