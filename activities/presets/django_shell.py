# mypy: disable-error-code="import-untyped, import-not-found"
"""Runs in the project's `manage.py shell`, on the project's Python, and is never imported by twiceshy."""

from __future__ import annotations

import json  # noqa: F401 (the line that is added below this script uses it)
import sys
from typing import Any

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState

_ADDS = {"AddIndex", "AddIndexConcurrently", "AlterModelOptions", "AlterModelManagers"}


def version() -> str:
    loader = MigrationExecutor(connection).loader
    applied = set(loader.applied_migrations) & set(loader.graph.nodes)
    followed = {each.key for key in applied for each in loader.graph.node_map[key].parents if each.key[0] == key[0]}
    return " ".join(label for label, key in sorted(_labels(loader).items()) if key in applied - followed) or "zero"


def pending() -> dict[str, dict[str, bool]]:
    executor = MigrationExecutor(connection)
    executor.loader.check_consistent_history(connection)
    for app, names in executor.loader.detect_conflicts().items():
        leaves = ", ".join(names)
        sys.exit(f"Conflicting migrations detected in {app}: {leaves}; join them with `makemigrations --merge`")
    plan = [migration for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())]
    created: set[tuple[str, str]] = set()
    return {
        str(each): {
            "adds": all(_adds(each, op, created) for op in each.operations),
            "atomic": bool(each.atomic and connection.features.can_rollback_ddl),
        }
        for each in plan
    }


def downgrade(recorded: str) -> list[str]:
    """Unapply all that `recorded` does not include. `migrate APP NAME` would leave a branch that was merged in."""
    executor = MigrationExecutor(connection)
    loader, graph = executor.loader, executor.loader.graph
    targets = [_labels(loader)[label] for label in recorded.split() if label != "zero"]
    squash = {old: key for key, each in loader.replacements.items() for old in each.replaces if old not in graph.nodes}
    kept = {key for target in targets for key in graph.forwards_plan(squash.get(target, target))}
    everything = [each for each, _ in executor.migration_plan(graph.leaf_nodes(), clean_start=True)]
    applied = [each for each in everything if (each.app_label, each.name) in loader.applied_migrations]
    # All that stays is in every state, whatever Django's order: SQLite rebuilds a table from the state's columns.
    state, plan = ProjectState(real_apps=loader.unmigrated_apps), []
    for each in sorted(applied, key=lambda each: (each.app_label, each.name) not in kept):
        if (each.app_label, each.name) not in kept:
            if not all(op.reversible for op in each.operations):
                sys.exit(f"error: {each} is not reversible, so no migration was unapplied")
            plan.append((state.clone(), each))
        each.mutate_state(state, preserve=False)
    for before, each in reversed(plan):
        executor.unapply_migration(before, each)
    for target in targets:
        if target in squash:
            call_command("migrate", *target, interactive=False)
    return [f"Unapplied {each}" for _, each in reversed(plan)]


def _labels(loader: Any) -> dict[str, tuple[str, str]]:
    """A migration goes by its number where that is unique, so that a hundred apps still give one short value."""
    numbered: dict[str, list[tuple[str, str]]] = {}
    for app, name in loader.disk_migrations:
        numbered.setdefault(f"{app}.{name.partition('_')[0]}", []).append((app, name))
    return {label if len(keys) == 1 else ".".join(key): key for label, keys in numbered.items() for key in keys}


def _adds(migration: Any, operation: Any, created: set[tuple[str, str]]) -> bool:
    """`created` gathers the models that earlier pending operations made, to which anything may be done."""
    kind = type(operation).__name__
    if kind == "CreateModel":
        created.add(_model(migration, operation))
    if kind in _ADDS or _model(migration, operation) in created:
        return True
    # Django keeps a `default` to itself, so a NOT NULL column would fail the old revision's inserts.
    field = operation.field if kind == "AddField" else None
    return bool(field and (field.null or field.many_to_many or "db_default" in field.deconstruct()[3]))


def _model(migration: Any, operation: Any) -> tuple[str, str]:
    return migration.app_label, str(getattr(operation, "model_name", getattr(operation, "name", ""))).lower()
