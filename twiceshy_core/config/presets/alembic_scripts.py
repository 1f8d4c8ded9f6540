"""What Alembic scripts do, from their source. They are never run for this: even with --sql, one can write data."""

import ast
from collections.abc import Iterator, Mapping

from twiceshy_core.config.presets.effects import ADDITIVE, DESTRUCTIVE, UNKNOWN, Effect, of_sql

_BUILDERS = {"sa", "sqlalchemy", "sqlmodel", "postgresql", "mysql", "sqlite", "mssql", "oracle", "func"}
_INERT = {"f", "inline_literal", "text", "get_bind", "get_context", "autocommit_block", "batch_alter_table"}
_ADDS = {"create_table_comment", "bulk_insert", "create", "with_variant"}
_RUNS = {"execute", "exec_driver_sql"}
# Where an operation names its table.
_TABLE_AT = dict.fromkeys(
    ("create_table", "drop_table", "rename_table", "add_column", "drop_column", "alter_column"), 0
)
_TABLE_AT |= dict.fromkeys(("create_primary_key", "create_index", "create_foreign_key"), 1)
_TABLE_AT |= dict.fromkeys(("create_unique_constraint", "create_check_constraint"), 1)

_Call = tuple[ast.Call, str | None]  # with the table of the `batch_alter_table` block that it is in


def effects(source: str) -> list[Effect]:
    functions = _functions(source)
    if not _named("upgrade", functions):
        return [Effect(UNKNOWN)]
    return [effect for call in _calls_of("upgrade", functions) for effect in _effects(*call)]


def is_reversible(source: str) -> bool | None:
    """True if its `downgrade` is made of Alembic's own operations, and None if it runs other code."""
    functions = _functions(source)
    if not _named("upgrade", functions):
        return None
    downgrades = _named("downgrade", functions)
    if not downgrades or any(isinstance(line, ast.Raise) for each in downgrades for line in each.body):
        return False
    calls = _calls_of("downgrade", functions)
    if not calls:
        return not _calls_of("upgrade", functions)
    if any(_name(call) == "add_column" and _column_kind(call) == DESTRUCTIVE for call, _ in calls):
        return False  # the rows would have no value for it
    is_own = (
        _name(call).startswith(("drop", "create_")) or _name(call) in _TABLE_AT or _is_harmless(call)
        for call, _ in calls
    )
    return all(is_own) or None


def _functions(source: str) -> dict[str, ast.FunctionDef]:
    try:
        body = ast.parse(source.replace("\ufeff", "")).body
    except (SyntaxError, ValueError):
        return {}
    return {each.name: each for each in body if isinstance(each, ast.FunctionDef)}


def _named(prefix: str, functions: Mapping[str, ast.FunctionDef]) -> list[ast.FunctionDef]:
    """A script for several databases has a function for each."""
    return [each for name, each in functions.items() if name.startswith(prefix)]


def _calls_of(prefix: str, functions: Mapping[str, ast.FunctionDef]) -> list[_Call]:
    return [call for each in _named(prefix, functions) for call in _calls(each, None, functions)]


def _calls(node: ast.AST, batch: str | None, functions: Mapping[str, ast.FunctionDef]) -> Iterator[_Call]:
    """A call of one of the script's own functions stands for the calls in it."""
    if isinstance(node, ast.Call):
        if (name := ast.unparse(node.func)) in functions:
            yield from _calls(functions[name], batch, {key: each for key, each in functions.items() if key != name})
        else:
            yield node, batch
    opener = node.items[0].context_expr if isinstance(node, ast.With) else None
    if isinstance(opener, ast.Call) and _name(opener) == "batch_alter_table":
        batch = _argument(opener, 0, "table_name") or "?"
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, batch, functions)


def _effects(call: ast.Call, batch: str | None) -> list[Effect]:
    name = _name(call)
    if name in _RUNS:
        sql = _sql(call)
        return [Effect(UNKNOWN)] if sql is None else list(of_sql(sql))
    if name not in _TABLE_AT:
        return [Effect(ADDITIVE if _is_harmless(call) else UNKNOWN)]
    table = batch or _argument(call, _TABLE_AT[name], "table_name") or "?"
    given = _keywords(call)
    if name == "create_table":
        return [Effect(ADDITIVE, table, creates=table != "?" and not given.keys() & {"if_not_exists", "schema"})]
    if name == "drop_table":
        return [Effect(DESTRUCTIVE, table, f"table {table}")]
    if name == "drop_column":
        return [
            Effect(DESTRUCTIVE, table, f"column {table}.{_argument(call, 0 if batch else 1, 'column_name') or '?'}")
        ]
    if name == "add_column":
        return [Effect(_column_kind(call), table)]
    if name == "rename_table" or "new_column_name" in given or given.get("nullable") == "False":
        return [Effect(DESTRUCTIVE, table)]
    return [Effect(ADDITIVE if name == "create_index" and given.get("unique", "False") == "False" else UNKNOWN, table)]


def _column_kind(call: ast.Call) -> str:
    """Old code names no value for a new column, so its inserts fail if the database needs one."""
    if not any(isinstance(each, ast.Call) and _name(each) == "Column" for each in ast.walk(call)):
        return UNKNOWN
    given = _keywords(call)
    is_optional = given.get("nullable", "True") == "True" and given.get("primary_key", "False") == "False"
    return ADDITIVE if is_optional or given.get("server_default", "None") != "None" else DESTRUCTIVE


def _is_harmless(call: ast.Call) -> bool:
    path = ast.unparse(call.func)
    builds = path.partition(".")[0] in _BUILDERS and "(" not in path  # a method of what was built may act
    return builds or _name(call)[:1].isupper() or _name(call) in _INERT | _ADDS


def _keywords(call: ast.Call) -> dict[str | None, str]:
    return {each.arg: ast.unparse(each.value) for each in ast.walk(call) if isinstance(each, ast.keyword)}


def _argument(call: ast.Call, position: int, keyword: str) -> str | None:
    found = [*(each.value for each in call.keywords if each.arg == keyword), *call.args[position:]]
    return _text(found[0]) if found else None


def _sql(call: ast.Call) -> str | None:
    first = call.args[0] if call.args else None
    return _sql(first) if isinstance(first, ast.Call) and _name(first) == "text" else _text(first)


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
