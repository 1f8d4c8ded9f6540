# mypy: disable-error-code="import-untyped, import-not-found"
"""What a Django migration's operations do. It runs ahead of `django_shell.py`, in the same place and namespace."""

from __future__ import annotations

from typing import Any

from django.db import migrations

_ADDS = {"AddIndex", "AddIndexConcurrently", "AlterModelOptions", "AlterModelManagers"}
_NOT_IN_THE_DATABASE = {"blank", "choices", "default", "editable", "error_messages", "help_text", "limit_choices_to"}
_NOT_IN_THE_DATABASE |= {"on_delete", "related_name", "related_query_name", "upload_to", "validators", "verbose_name"}


class OperationReader:
    """Reads one migration, and moves `state` from before it to after it."""

    def __init__(self, migration: Any, state: Any) -> None:
        self._app = migration.app_label
        self.effects: list[dict[str, Any]] = []
        """The fields of an `Effect`, or SQL."""
        self.has_reverse = True
        self.needs_empty: list[str] = []
        """Tables from which it removes a column that could not be put back, since the rows would have no value."""
        self._read(migration.operations, state)

    def _read(self, operations: Any, state: Any) -> None:
        for operation in operations:
            if isinstance(operation, migrations.SeparateDatabaseAndState):
                self._read(operation.database_operations, state.clone())
            elif isinstance(operation, migrations.RunSQL):
                parts = [operation.sql] if isinstance(operation.sql, str) else operation.sql
                self.effects += [{"sql": str(each[0] if isinstance(each, (list, tuple)) else each)} for each in parts]
            else:
                self.effects.append(self._effect(operation, state))
            self.has_reverse = self.has_reverse and operation.reversible
            operation.state_forwards(self._app, state)

    def _effect(self, operation: Any, state: Any) -> dict[str, Any]:
        name = str(getattr(operation, "model_name", getattr(operation, "old_name", getattr(operation, "name", ""))))
        model = state.models.get((self._app, name.lower()))
        options = operation.options if isinstance(operation, migrations.CreateModel) else getattr(model, "options", {})
        table = options.get("db_table") or f"{self._app}_{name.lower()}"
        if type(operation).__name__ in _ADDS or getattr(operation, "code", None) is migrations.RunPython.noop:
            return {"kind": "additive"}
        if options.get("proxy") or not options.get("managed", True):
            return {"kind": "additive"}
        if isinstance(operation, migrations.CreateModel):
            return {"kind": "additive", "table": table, "creates": True}
        if not model:
            return {"kind": "unknown"}
        if isinstance(operation, migrations.DeleteModel):
            return {"kind": "destructive", "table": table, "drops": f"table {table}"}
        if isinstance(operation, migrations.RemoveField):
            return self._removal(table, operation.name, dict(model.fields)[operation.name])
        return {"kind": _kind(operation, dict(model.fields)), "table": table}

    def _removal(self, table: str, name: str, field: Any) -> dict[str, Any]:
        if field.many_to_many:
            drops = None if field.remote_field.through else f"table {field.db_table or f'{table}_{name}'}"
            return {"kind": "destructive", "table": table, "drops": drops}
        is_stamped = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
        if not (
            _is_optional(field) or field.has_default() or (field.blank and field.empty_strings_allowed) or is_stamped
        ):
            self.needs_empty.append(table)
        column = field.db_column or (f"{name}_id" if field.is_relation else name)
        return {"kind": "destructive", "table": table, "drops": f"column {table}.{column}"}


def _kind(operation: Any, fields: dict[str, Any]) -> str:
    if isinstance(operation, migrations.AddField):
        return "additive" if _is_optional(operation.field) else "destructive"
    if isinstance(operation, migrations.AlterField):
        old = fields[operation.name]
        if _column(old) == _column(operation.field):
            return "additive"
        return "destructive" if _is_optional(old) and not _is_optional(operation.field) else "unknown"
    renames = (migrations.RenameField, migrations.RenameModel, migrations.AlterModelTable)
    return "destructive" if isinstance(operation, renames) else "unknown"


def _is_optional(field: Any) -> bool:
    """Whether an insert may leave it out. Django keeps a `default` to itself, so that does not count."""
    is_generated = getattr(field, "generated", False)
    return bool(
        field.null or field.many_to_many or is_generated or field.deconstruct()[3].get("db_default") is not None
    )


def _column(field: Any) -> Any:
    _, path, arguments, options = field.deconstruct()
    return path, arguments, {name: value for name, value in options.items() if name not in _NOT_IN_THE_DATABASE}
