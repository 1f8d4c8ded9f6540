"""What a repository shows of how it is migrated, deployed and checked."""

import re
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from twiceshy.init import workloads
from twiceshy.init.clues import Clue, Options, Tooling, shown
from twiceshy.init.databases import Database, database
from twiceshy.init.repository import Repository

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
_RUNNERS = {"uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv"}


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
    has_env_file: bool

    @property
    def sources(self) -> list[str]:
        clues = (self.migrate, *(self.database or ()), self.deploy, self.port, self.health or self.route, self.flags)
        return list(dict.fromkeys(shown(clue.source) for clue in clues if clue))


def survey(root: Path) -> Survey | None:
    """None if there is nothing that a preset could drive."""
    repository = Repository(root)
    letters = normalize("NFKD", root.resolve().name).encode("ascii", "ignore").decode()
    name = re.sub(r"[^a-z0-9]+", "-", letters.lower())[:50].strip("-") or "service"
    migrate = _migrations(repository)
    service = workloads.service(repository, name)
    if not migrate and not service:
        return None
    flags = repository.search(r"(?i)(unleash|openfeature|open-feature)", *_DEPENDENCIES)
    flags = flags or repository.search(r"(?i)(launchdarkly|flagsmith|growthbook|flipper|django-waffle)", *_DEPENDENCIES)
    bound = repository.search(r"(?:--port|--bind|-b)[\"' =]+(?:[\d.]*:)?(\d{2,5})\b", "Procfile")
    return Survey(
        name=name,
        migrate=migrate,
        database=database(repository) if migrate else None,
        deploy=service.tooling if service else None,
        port=(service.port if service else None) or bound,
        health=service.health if service else None,
        route=repository.search(_ROUTE, *_CODE),
        flags=flags,
        has_env_file=(root / ".env").is_file(),
    )


def _migrations(repository: Repository) -> Tooling | None:
    options: Options
    if found := repository.search(r"(django)", "manage.py"):
        folder = found.source.parent
        options = {"use": "django"}
        program = ["python", "manage.py"]
    elif found := repository.search(r"(?m)^\s*(script_location)", "alembic.ini", "pyproject.toml"):
        folder = found.source.parent
        options = {"use": "alembic"}
        program = ["alembic"]
    elif found := repository.search(r"(flask_migrate)", "alembic.ini"):
        program = ["flask", "db"]
        folder = found.source.parent.parent
        options = {"use": "alembic", "tool": program}
    else:
        return None
    place: Options = {"folder": str(folder)} if folder.parts else {}
    return Tooling(found.source, options | place | _runner(repository.root, folder, program))


def _runner(root: Path, folder: Path, program: list[str]) -> Options:
    """The nearest lock file or virtual environment, in the folder or above it."""
    for levels, place in enumerate((folder, *folder.parents)):
        if runner := next((name for lock, name in _RUNNERS.items() if (root / place / lock).exists()), None):
            return {"via": [runner, "run"]}
        for tool in (f"{venv}/bin/{program[0]}" for venv in (".venv", "venv")):
            if (root / place / tool).exists():
                return {"tool": ["../" * levels + tool, *program[1:]]}
    return {}
