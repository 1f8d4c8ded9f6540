# mypy: disable-error-code="import-untyped, import-not-found"
"""Runs in the project's `manage.py shell`, on the project's Python, and is never imported by twiceshy."""

from __future__ import annotations

import sys
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState

if TYPE_CHECKING:
    from activities.presets.django_operations import OperationReader

    Key = tuple[str, str]  # an app and a migration's name


def version() -> str:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    applied = set(loader.applied_migrations) & set(loader.graph.nodes)
    followed = {each.key for key in applied for each in loader.graph.node_map[key].parents if each.key[0] == key[0]}
    last_ahead = dict(_strangers(executor)[0])
    last = {key for key in applied - followed if key[0] not in last_ahead} | set(last_ahead.items())
    return " ".join(label for label, key in sorted(_labels(executor).items()) if key in last) or "zero"


def survey() -> dict[str, Any]:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    loader.check_consistent_history(connection)
    for app, names in loader.detect_conflicts().items():
        leaves = ", ".join(names)
        sys.exit(f"Conflicting migrations detected in {app}: {leaves}; join them with `makemigrations --merge`")
    state = ProjectState(real_apps=loader.unmigrated_apps)
    applied = []
    for each in _applied(executor):
        each.mutate_state(state, preserve=False)
        applied.append(_identity(each))
    pending = []
    for each, _ in executor.migration_plan(loader.graph.leaf_nodes()):
        reading = OperationReader(each, state)
        reversible = reading.has_reverse and not reading.needs_empty
        pending.append(dict(_identity(each), effects=reading.effects, reversible=reversible))
    ahead, leftovers = _strangers(executor)
    return {
        "pending": pending,
        "applied": applied,
        "ahead": [".".join(key) for key in ahead],
        "leftovers": [".".join(key) for key in leftovers],
        # Without its own row, a squashed migration would be run again once it no longer says what it replaces.
        "has_bookkeeping": bool(set(loader.replacements) - set(_rows(executor))),
    }


def sources(names: list[str]) -> dict[str, str]:
    known = {str(each): _file(each) for each in MigrationExecutor(connection).loader.disk_migrations.values()}
    files = {name: known[name] for name in names if name in known}
    return {name: file.read_text(errors="replace") if file.is_file() else "" for name, file in files.items()}


def downgrade(recorded: str) -> list[str]:
    """Unapply all that `recorded` does not include. `migrate APP NAME` would leave a branch that was merged in."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    graph = loader.graph
    squash = {old: key for key, each in loader.replacements.items() for old in each.replaces if old not in graph.nodes}
    targets = [key for label in recorded.split() if label != "zero" for key in _targets(executor, label)]
    kept = {key for target in targets for key in graph.forwards_plan(squash.get(target, target))}
    # All that stays is in every state, whatever Django's order: SQLite rebuilds a table from the state's columns.
    state = ProjectState(real_apps=loader.unmigrated_apps)
    plan = []
    for each in sorted(_applied(executor), key=lambda each: (each.app_label, each.name) not in kept):
        if (each.app_label, each.name) in kept:
            each.mutate_state(state, preserve=False)
            continue
        plan.append((state.clone(), each))
        reading = OperationReader(each, state)
        if not reading.has_reverse or not all(map(_is_empty, reading.needs_empty)):
            sys.exit(f"error: {each} is not reversible, so no migration was unapplied")
    for before, each in reversed(plan):
        executor.unapply_migration(before, each)
    for target in targets:
        if target in squash:
            call_command("migrate", *target, interactive=False)
    return [f"Unapplied {each}" for _, each in reversed(plan)]


def _applied(executor: Any) -> list[Any]:
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    return [each for each, _ in everything if (each.app_label, each.name) in executor.loader.applied_migrations]


def _rows(executor: Any) -> list[Key]:
    """In the order in which they were written."""
    recorder = executor.recorder
    return list(recorder.migration_qs.order_by("id").values_list("app", "name")) if recorder.has_table() else []


def _strangers(executor: Any) -> tuple[list[Key], list[Key]]:
    """The rows that this revision has no file for: those that are ahead of it, and those left over from its past."""
    loader = executor.loader
    known = {*loader.disk_migrations, *(old for each in loader.replacements.values() for old in each.replaces)}
    rows = _rows(executor)
    last_known = {key[0]: index for index, key in enumerate(rows) if key in known}
    ahead: list[Key] = []
    leftovers: list[Key] = []
    for index, (app, name) in enumerate(rows):
        if (app, name) not in known and (app, name.partition("_squashed_")[2]) not in known:
            is_installed = app in loader.migrated_apps or app in loader.unmigrated_apps
            (ahead if is_installed and index > last_known.get(app, -1) else leftovers).append((app, name))
    return ahead, leftovers


def _labels(executor: Any) -> dict[str, Key]:
    """A migration goes by its number where that is unique, so that a hundred apps still give one short value."""
    numbered: dict[str, list[Key]] = {}
    for app, name in {*executor.loader.disk_migrations, *_strangers(executor)[0]}:
        numbered.setdefault(f"{app}.{name.partition('_')[0]}", []).append((app, name))
    return {label if len(keys) == 1 else ".".join(key): key for label, keys in numbered.items() for key in keys}


def _targets(executor: Any, label: str) -> list[Key]:
    """A migration that this revision lacks stands for those of its app that were applied before it."""
    files = executor.loader.disk_migrations
    rows = _rows(executor)
    named = [key for key in rows if label in (".".join(key), f"{key[0]}.{key[1].partition('_')[0]}")]
    key = _labels(executor).get(label) or next(iter(named), None)
    if not key:
        sys.exit(f"error: neither this revision nor the database has {label}, so no migration was unapplied")
    return [key] if key in files else [each for each in rows[: rows.index(key)] if each[0] == key[0] and each in files]


def _file(migration: Any) -> Path:
    return Path(sys.modules[type(migration).__module__].__file__ or "")


def _identity(migration: Any) -> dict[str, Any]:
    source = _file(migration)
    return {
        "name": str(migration),
        "checksum": sha256(source.read_bytes()).hexdigest()[:16] if source.is_file() else "",
        "parents": [".".join(key) for key in migration.dependencies],
    }


def _is_empty(table: str) -> bool:
    if table not in connection.introspection.table_names():
        return False  # it may have been renamed since
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)}")
        return cursor.fetchone() is None
