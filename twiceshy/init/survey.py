"""What a repository shows of how it is migrated, deployed and checked."""

import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from twiceshy.init import workloads
from twiceshy.init.databases import Database, database
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.clues import Clue, Service, Tooling, shown
from twiceshy_core.config.presets.repository import Repository
from twiceshy_core.config.steps import DEPLOY, MIGRATE

USUAL_PORT = "8000"
_CODE = ("*.py", "*.js", "*.ts", "*.go", "*.rb", "*.java", "*.kt", "*.rs", "*.cs", "*.php", "*.ex")
_DEPENDENCIES = (
    "requirements*.txt",
    "requirements/*.txt",
    "pyproject.toml",
    "Pipfile",
    "package.json",
    "go.mod",
    "Gemfile",
    "pom.xml",
)
_HEALTH = r"(?:health(?:z|[-_]?check)?|readyz?|livez)/?"
_ROUTE = rf"""(?:["'](?:GET )?(?=/)|path\(r?["']\^?)((?:/[\w/]*?)?(?<![^/"'^]){_HEALTH})\$?["']"""


@dataclass(frozen=True)
class Survey:
    name: str
    migrate: Tooling | None
    database: Database | None
    deploy: Tooling | None
    port: Clue | None
    health: Clue | None
    """A path that is probed."""
    route: Clue | None
    """One in the code, which a router may give a prefix."""
    flags: Clue | None

    @property
    def sources(self) -> list[str]:
        clues = (self.migrate, *(self.database or ()), self.deploy, self.port, self.health or self.route, self.flags)
        return list(dict.fromkeys(shown(clue.source) for clue in clues if clue))


def survey(root: Path) -> Survey | None:
    """None if there is nothing that a preset could drive."""
    repository = Repository(root)
    letters = normalize("NFKD", root.resolve().name).encode("ascii", "ignore").decode()
    name = re.sub(r"[^a-z0-9]+", "-", letters.lower())[:50].strip("-") or "service"
    service = workloads.service(repository, name)
    bound = repository.search(r"(?:--port|--bind|-b)[\"' =]+(?:[\d.]*:)?(\d{2,5})\b", "Procfile")
    port = (service.port if service else None) or bound
    known = Service(name, port.value if port else USUAL_PORT, service.tooling if service else None)
    migrate = _tooling(MIGRATE, repository, known)
    deploy = _tooling(DEPLOY, repository, known)
    if not migrate and not deploy:
        return None
    flags = repository.search(r"(?i)(unleash|openfeature|open-feature)", *_DEPENDENCIES)
    flags = flags or repository.search(r"(?i)(launchdarkly|flagsmith|growthbook|flipper|django-waffle)", *_DEPENDENCIES)
    return Survey(
        name=name,
        migrate=migrate,
        database=database(repository) if migrate else None,
        deploy=deploy,
        port=port,
        health=service.health if service else None,
        route=repository.search(_ROUTE, *_CODE),
        flags=flags,
    )


def _tooling(step: str, repository: Repository, service: Service) -> Tooling | None:
    drafts = (preset.draft(repository, service) for preset in catalog.presets(step))
    return max(filter(None, drafts), key=lambda each: each.rank, default=None)
