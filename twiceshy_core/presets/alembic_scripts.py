"""What Alembic scripts do, from their source. They are never run for this: even with --sql, one can write data."""

import ast
import re
from collections.abc import Iterator

_BUILDERS = {"sa", "sqlalchemy", "sqlmodel", "postgresql", "mysql", "sqlite", "mssql", "oracle", "func"}
_INERT = {"f", "inline_literal", "text", "get_bind", "get_context", "autocommit_block", "batch_alter_table"}
_ADDS = {"create_table", "create_table_comment", "bulk_insert", "create"}
_RUNS = {"execute", "exec_driver_sql"}
_ADDING_SQL = re.compile(
    r"(?is)(create (table|index|sequence|schema|type|extension|(materialized )?view)|comment on) .*"
    r"|alter type \S+ add value .*|set (local )?\w+_timeout\b.*|"
)
# Where an operation that constrains a table names it.
_TABLE_AT = {"add_column": 0, "create_primary_key": 1, "create_index": 1, "create_foreign_key": 1}
_TABLE_AT |= {"create_unique_constraint": 1, "create_check_constraint": 1}


def only_add(source: str) -> bool:
    """Whether all the `upgrade` functions in `source` are known to leave what exists as it is."""
    upgrades = _upgrades(source)
    calls = [found for upgrade in upgrades for found in _calls(upgrade)]
    created = {_text(call.args[0]) for call, _ in calls if _name(call) == "create_table" and call.args} - {None}
    return bool(upgrades) and all(_adds(call, batch, created) for call, batch in calls)


def had_begun(source: str, line: int) -> bool:
    """Whether an `upgrade` that failed at `line` may have changed something first."""
    upgrades = [each for each in _upgrades(source) if each.lineno <= line]
    if not upgrades:
        return True
    local = set(re.findall(r"(?m)^def (\w+)", source))
    *earlier, failed = [each for each in upgrades[-1].body if each.lineno <= line] or [upgrades[-1]]
    changes = [[call for call, batch in _calls(each) if _changes(call, batch, local)] for each in (*earlier, failed)]
    simple = isinstance(failed, ast.Expr | ast.Assign)
    return any(changes[:-1]) or (not simple and any(call.lineno <= line for call in changes[-1])) or _batches(failed)


def _batches(statement: ast.stmt) -> bool:
    """A batch runs when its block ends, and the traceback then points at the block's start."""
    return isinstance(statement, ast.With) and len(statement.body) > 1


def _upgrades(source: str) -> list[ast.FunctionDef]:
    try:
        body = ast.parse(source.replace("\ufeff", "")).body
    except (SyntaxError, ValueError):
        return []
    return [each for each in body if isinstance(each, ast.FunctionDef) and each.name.startswith("upgrade")]


def _calls(node: ast.AST, batch: str | None = None) -> Iterator[tuple[ast.Call, str | None]]:
    """Each call, with the table of the `batch_alter_table` block that it is in."""
    if isinstance(node, ast.Call):
        yield node, batch
    opener = node.items[0].context_expr if isinstance(node, ast.With) else None
    if isinstance(opener, ast.Call) and _name(opener) == "batch_alter_table":
        batch = (_text(opener.args[0]) if opener.args else None) or "?"
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, batch)


def _adds(call: ast.Call, batch: str | None, created: set[str | None]) -> bool:
    name = _name(call)
    if name in _RUNS:
        sql = _sql(call)
        return sql is not None and all(_ADDING_SQL.fullmatch(" ".join(each.split())) for each in sql.split(";"))
    if name not in _TABLE_AT:
        path = ast.unparse(call.func)
        builds = path.partition(".")[0] in _BUILDERS and "(" not in path  # a method of what was built may act
        return builds or name[:1].isupper() or name in _INERT | _ADDS | {"with_variant"}
    if (batch or next(map(_text, call.args[_TABLE_AT[name] :]), None)) in created:
        return True
    given = {each.arg: ast.unparse(each.value) for each in ast.walk(call) if isinstance(each, ast.keyword)}
    if name == "add_column":
        return given.get("nullable", "True") == "True" or given.get("server_default", "None") != "None"
    return name == "create_index" and given.get("unique", "False") == "False"


def _changes(call: ast.Call, batch: str | None, local: set[str]) -> bool:
    if (name := _name(call)) in _RUNS:
        return not (_sql(call) or "").lstrip().lower().startswith("select")
    owner = ast.unparse(call.func).rpartition(".")[0]
    is_operation = owner == "op" or (bool(batch and owner) and owner.partition(".")[0] not in _BUILDERS)
    return (is_operation and name not in _INERT) or name in local | {"create", "drop", "commit"}


def _sql(call: ast.Call) -> str | None:
    first = call.args[0] if call.args else None
    return _sql(first) if isinstance(first, ast.Call) and _name(first) == "text" else _text(first)


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
