"""Reads an application's releases from its releases.yaml, and builds a folder for each."""

import compileall
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

import yaml

from tests.harm.apps import App, installed

FIRST = "1.0"
_PROJECTS = Path(__file__).with_name("projects")
_UNUSED = shutil.ignore_patterns("__pycache__", "locale", "translations", "static", "tests")


@dataclass(frozen=True)
class Release:
    name: str
    revision: str
    about: str = ""
    copy_shows: bool | None = None
    """Whether a copy of the database and the service, with no traffic, can show the fault. None if it has none."""
    broken_on: Sequence[str] = ()
    """The hosts on which its code is broken, or `database` if its migration fails and later releases leave it out."""
    holds: str = ""
    """A table that a long transaction reads as the release begins."""
    migration: dict[str, str] = field(default_factory=dict)
    change: Sequence[dict[str, str]] = ()
    fault: Sequence[dict[str, str]] = ()


def releases_of(app: App) -> list[Release]:
    entries = yaml.safe_load((_PROJECTS / app.name / "releases.yaml").read_text())
    return [Release(revision=f"1.{number}", **entry) for number, entry in enumerate(entries, 1)]


def build(app: App, releases: Sequence[Release], folder: Path) -> None:
    kept: list[Release] = []
    for release in (Release("first", FIRST), *releases):
        project = folder / release.revision
        package = project / app.package
        shutil.copytree(_PROJECTS / app.name, project, ignore=_UNUSED)
        shutil.copytree(installed() / app.package, package, ignore=_UNUSED)
        _add_migrations(app, [*kept, release], package)
        for edit in (*(edit for each in (*kept, release) for edit in each.change), *release.fault):
            _apply(package / edit["file"], edit["find"], edit["put"])
        compileall.compile_dir(project, quiet=1)
        if "database" not in release.broken_on:
            kept.append(release)


def _add_migrations(app: App, releases: Sequence[Release], package: Path) -> None:
    parent = app.last_migration
    for release in releases:
        if release.migration:
            name = f"{100 + int(release.revision.removeprefix('1.')):04}_{release.name.replace('-', '_')}"
            bodies = {direction: indent(text, "    ") for direction, text in release.migration.items()}
            text = app.migration_text.format(name=name, parent=parent, **bodies)
            (package / app.migration_file.format(name=name)).write_text(text)
            parent = name


def _apply(file: Path, find: str, put: str) -> None:
    text = file.read_text()
    if text.count(find) != 1:
        raise ValueError(f"{file} has {find!r} {text.count(find)} times, not once")
    file.write_text(text.replace(find, put))
