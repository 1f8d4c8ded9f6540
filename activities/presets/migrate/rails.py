"""`use: rails`. Each call is a Rake task of `inside/twiceshy_rails.rb`, which goes in the tool's command line."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from activities.presets import numbered
from activities.presets.migration_options import MigrationOptions
from activities.presets.migrator import DatabaseSurvey, MigrationFile, Migrator
from activities.presets.outlook import BadMigrations
from activities.presets.tool import Failed, Tool, main
from activities.presets.watching import INSIDE, ONLY, OUTLOOK, inside
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Options as Drafted
from twiceshy_core.config.presets.clues import Service, Tooling
from twiceshy_core.config.presets.effects import ADDITIVE, DESTRUCTIVE, UNKNOWN, Effect, of_sql
from twiceshy_core.config.presets.preset import Supplies
from twiceshy_core.config.presets.repository import Repository

_COLUMN_TYPES = re.compile(
    r"column|references|belongs_to|string|text|(big)?int(eger)?|float|decimal|numeric|datetime|timestamp(tz)?|time|date"
    r"|binary|blob|boolean|jsonb?|uuid|inet|citext|hstore|enum|interval|virtual"
)
_ADDS = re.compile(r"create_(join_table|enum|schema)|enable_extension|add_enum_value|change_(table|column)_comment")
_ONLY_GROUPS = re.compile(r"safety_assured|say_with_time|suppress_messages|transaction|reversible|up|up_only")
_NEVER_REVERSED = re.compile(r"execute|change_column")
# What a method of `change_table`'s block stands for, where that is not `add_` and its own name.
_OF_A_TABLE = {
    "remove": "remove_columns",
    "remove_references": "remove_reference",
    "rename": "rename_column",
    "change": "change_column",
    "change_null": "change_column_null",
    "references": "add_reference",
    "belongs_to": "add_reference",
}


class Options(MigrationOptions):
    use: Literal["rails"]

    usual_tool = ("ruby", "bin/rails")  # as a path, it would be the real folder's, which would load that application
    upgrade = "db:migrate"

    def supplies(self) -> Supplies:
        if self.git and not self.via and self.tool and re.fullmatch(r"[^/].*/(rails|rake)", self.tool[0]):
            raise ValueError(f"{self.tool[0]} would load the checkout, not the revision; write [ruby, {self.tool[0]}]")
        return super().supplies()

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        found = repository.search(r"""require\s+["'](rails/all|active_record/railtie)""", "config/application.rb")
        if not found:
            return None
        folder = found.source.parent.parent
        options: Drafted = {"use": "rails", **({"folder": str(folder)} if folder.parts else {})}
        return Tooling(found.source, options, rank=10)


class Rails(Migrator):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        os.environ.setdefault("RAILS_ENV", os.environ.get("RACK_ENV") or "production")
        os.environ["DISABLE_SPRING"] = "1"

    def _version(self, tool: Tool) -> str:
        return numbered.version(_read(tool)[1])

    def _survey(self, tool: Tool) -> DatabaseSurvey:
        files, rows = _read(tool)
        if twice := [title for title, count in Counter(each["title"] for each in files).items() if count > 1]:
            raise BadMigrations(f"error: several migrations are called {twice[0]}; give each its own name")
        if broken := [each["path"] for each in files if each.get("tree") == []]:
            raise BadMigrations(f"error: {broken[0]} has a syntax error, which `ruby -c` will show")
        return numbered.survey(list(map(_described, files)), rows)

    def _sources(self, tool: Tool, names: Sequence[str]) -> dict[str, str]:
        files, _ = _read(tool, reads_all=True)
        return {each["version"]: each["source"] for each in files if each["version"] in names}

    def _upgrade(self, tool: Tool) -> None:
        try:
            tool.show(*_task(tool, "migrate"))
        finally:
            for each in tool.heard("observed"):
                tool.note("measured", inside("measuring").measurement(*json.loads(each)))

    def _downgrade(self, tool: Tool, version: str) -> None:
        files, rows = _read(tool, reads_all=True)
        if names := numbered.to_reverse(list(map(_described, files)), rows, version):
            tool.show(*_task(tool, "reverse", reverse=names))


def _task(tool: Tool, verb: str, **settings: Any) -> tuple[str, ...]:
    variables = tool.environment or {}
    settings |= {"only": variables.get(ONLY, ""), "outlook": OUTLOOK in variables, **_queries()}
    script = re.sub(r"(?m)^ +", "", (INSIDE / "twiceshy_rails.rb").read_text())
    literal = re.sub(r"['\\]", r"\\\g<0>", json.dumps(settings))
    code = f"eval(<<'END', TOPLEVEL_BINDING, 'twiceshy')\nTWICESHY = '{literal}'\n{script}END\n"
    return f"twiceshy:{verb}", "--execute-continue", code


def _queries() -> dict[str, Any]:
    guard = inside("guard")
    measuring = inside("measuring")
    return {
        "markers": {"postgresql": guard.POSTGRESQL, "mysql": guard.MYSQL, "sqlite": guard.SQLITE},
        "leaves": guard.LEAVES_THE_DATABASE.pattern,
        "names": guard.NAMES_A_DATABASE.pattern,
        "columns": {kind.__name__.lower(): sql for kind, sql in measuring.COLUMNS.items()},
        "locks": measuring.LOCKS,
        "lock_wait": inside("sessions").LOCK_WAIT,
        "obstacles": inside("outlook").OBSTACLES,
    }


def _read(tool: Tool, *, reads_all: bool = False) -> tuple[list[dict[str, Any]], set[str]]:
    said = tool.ask(*_task(tool, "survey", reads_all=reads_all))
    if not tool.heard("survey"):
        raise Failed(f"error: the tool gave no answer; `tool` must be `rails` or `rake`, with its words intact\n{said}")
    answer = json.loads(tool.heard("survey")[0])
    if outlook := answer.get("outlook"):
        if outlook["dialect"] == "postgresql":
            outlook["pending"] = [_sql_of(each) for each in answer["files"] if each["version"] not in answer["rows"]]
        tool.note("outlook", json.dumps(outlook))
    return answer["files"], set(answer["rows"])


@dataclass(frozen=True)
class _Statement:
    """One statement of a migration, from Ripper's tree. It has no `method` unless it is a plain call."""

    method: str = ""
    receiver: str = ""
    arguments: Sequence[str | None] = ()
    """Symbols, strings, numbers and keywords as text, and None for anything that is computed."""
    options: dict[str, str | None] = field(default_factory=dict)
    block: Sequence["_Statement"] = ()


def _statement(node: list[Any]) -> _Statement:
    match node:
        case ["method_add_block", call, [_, _, body]]:
            return replace(_statement(call), block=_statements(body))
        case ["method_add_arg", call, arguments]:
            return _given(_statement(call), arguments)
        case ["fcall" | "vcall", [_, str(method), _]]:
            return _Statement(method)
        case ["command", [_, str(method), _], arguments]:
            return _given(_Statement(method), arguments)
        case ["call" | "command_call", ["var_ref" | "vcall", ["@ident", name, _]], _, [_, str(method), _], *arguments]:
            return _given(_Statement(method, name), arguments[0] if arguments else None)
    return _Statement(block=list(_calls_within(node)))


def _statements(body: list[Any]) -> list[_Statement]:
    if body[0] == "bodystmt":
        rest = [_Statement(block=list(_calls_within(body[2:])))] if any(body[2:]) else []
        return [*_statements(body[1] if isinstance(body[1][0], list) else [body[1]]), *rest]
    return [_statement(each) for each in body if each != ["void_stmt"]]


def _calls_within(node: list[Any]) -> Iterator[_Statement]:
    """So that what a loop or a condition may drop is named too."""
    for child in node:
        if isinstance(child, list) and child:
            found = _statement(child)
            yield from [found] if found.method else found.block


def _given(call: _Statement, node: Any) -> _Statement:
    while node and node[0] in ("arg_paren", "args_add_block"):
        node = node[1]
    if node and isinstance(node[0], str):  # a splat
        return replace(call, arguments=[None], options={"": None})
    given = list(node or ())
    pairs = given.pop()[1] if given and given[-1][0] == "bare_assoc_hash" else []
    options = {(_literal(pair[1]) or "").rstrip(":"): _literal(pair[2]) if pair[2:] else None for pair in pairs}
    return replace(call, arguments=list(map(_literal, given)), options=options)


def _literal(node: Any) -> str | None:
    match node:
        case ["@ident" | "@const" | "@kw" | "@label" | "@int" | "@tstring_content", str(text), _]:
            return text
        case ["var_ref", ["@kw", *_] as inner] | [
            "symbol_literal" | "symbol" | "string_literal" | "dyna_symbol",
            inner,
        ]:
            return _literal(inner)
        case ["call", inner, _, [_, "squish" | "strip" | "strip_heredoc", _]]:
            return _literal(inner)
        case ["string_content", *parts] if all(part[0] == "@tstring_content" for part in parts):
            return "".join(part[1] for part in parts)
    return None


def _methods(node: Any) -> Iterator[tuple[str, list[_Statement]]]:
    match node:
        case ["def", [_, name, _], _, body] | ["defs", _, _, [_, name, _], _, body]:
            yield name, _statements(body)
        case list():
            for child in node:
                yield from _methods(child)


def _operations(statements: Sequence[_Statement]) -> Iterator[_Statement]:
    """In the form of a migration's own methods, and without what runs only on the way down."""
    for each in statements:
        if each.method == "change_table":
            yield from (_on_table(each.arguments[:1], inner) for inner in _operations(each.block))
        elif each.block and _ONLY_GROUPS.fullmatch(each.method):
            yield from _operations(each.block)
        elif each.method == "revert":
            yield _Statement()
        elif each.method not in ("down", "say"):
            yield each
            defines_columns = each.method in ("create_table", "create_join_table", "drop_table")
            yield from _operations([inner for inner in each.block if not (defines_columns and inner.receiver)])


def _on_table(table: Sequence[str | None], call: _Statement) -> _Statement:
    if not call.receiver:
        return call
    usual = "add_column" if _COLUMN_TYPES.fullmatch(call.method) else re.sub(r"^(?!remove_)", "add_", call.method)
    return replace(call, method=_OF_A_TABLE.get(call.method, usual), receiver="", arguments=[*table, *call.arguments])


def _effects(call: _Statement) -> list[Effect]:
    table, *others = call.arguments or [None]
    options = call.options
    is_plain = "" not in options and None not in call.arguments[:1]
    match call.method if call.receiver in ("", "connection") else "":
        case "execute" if table:
            return list(of_sql(table))
        case "create_table" | "create_join_table" if options.get("force", "false") != "false":
            return [Effect(DESTRUCTIVE, None, f"table {table} (if it exists)")]
        case "create_table" if is_plain:
            return [Effect(ADDITIVE, table, creates="if_not_exists" not in options)]
        case "drop_table":
            return [Effect(DESTRUCTIVE, each, each and f"table {each}") for each in call.arguments]
        case "remove_column" | "remove_columns" | "remove_reference" | "remove_belongs_to" | "remove_timestamps":
            columns = _removed(call.method, others) or [None]
            return [Effect(DESTRUCTIVE, table, table and each and f"column {table}.{each}") for each in columns]
        case "rename_table" | "rename_column" | "drop_join_table" | "drop_schema" | "drop_enum":
            return [Effect(DESTRUCTIVE, table)]
        case "change_column_null" if others[1:2] == ["false"]:
            return [Effect(DESTRUCTIVE, table)]
        case "add_column" | "add_reference" | "add_belongs_to" | "add_timestamps" if is_plain:
            is_required = options.get("null", "false" if call.method == "add_timestamps" else "true") != "true"
            return [Effect(DESTRUCTIVE if is_required and options.get("default", "nil") == "nil" else ADDITIVE, table)]
        case "add_index" if is_plain:
            return [Effect(ADDITIVE if options.get("unique", "false") == "false" else UNKNOWN, table)]
        case method if _ADDS.fullmatch(method):
            return [Effect(ADDITIVE)]
        case method if re.match(r"(add|remove|change|rename|validate)_", method):
            return [Effect(UNKNOWN, table)]
    return [Effect(UNKNOWN)]


def _removed(method: str, names: list[str | None]) -> list[str | None]:
    if method == "remove_timestamps":
        return ["created_at", "updated_at"]
    if method == "remove_columns":
        return names
    return [each and (each if method == "remove_column" else f"{each}_id") for each in names[:1]]


def _forward(methods: dict[str, list[_Statement]]) -> list[_Statement]:
    found = methods.get("change", methods.get("up"))
    return [_Statement()] if found is None or "migrate" in methods else list(_operations(found))


def _is_reversible(methods: dict[str, list[_Statement]]) -> bool | None:
    if "change" not in methods:
        back = methods.get("down")
        if back is None or any(each.method in ("raise", "fail") for each in back):
            return False
        return True if all(each.method for each in back) else None
    for each in methods["change"]:
        lacks_its_type = each.method == "remove_column" and len(each.arguments) < 3
        lacks_its_columns = each.method == "drop_table" and not (each.block or each.options)
        if lacks_its_type or lacks_its_columns or _NEVER_REVERSED.fullmatch(each.method):
            return False
    return True if all(re.match(r"(add|create|rename)_", each.method) for each in methods["change"]) else None


def _described(file: dict[str, Any]) -> MigrationFile:
    if "tree" not in file:
        return MigrationFile(file["version"], file["checksum"])
    methods = dict(_methods(file["tree"]))
    effects = [effect for each in _forward(methods) for effect in _effects(each)]
    return MigrationFile(file["version"], file["checksum"], effects=effects, reversible=_is_reversible(methods))


def _sql_of(file: dict[str, Any]) -> dict[str, Any]:
    operations = _forward(dict(_methods(file["tree"])))
    texts = [each.arguments[0] if each.method == "execute" and each.arguments else None for each in operations]
    gap = "Rails shows the SQL of its own operations only by running them" if None in texts else None
    return {
        "name": file["version"],
        "sql": "".join(f"{each.strip().rstrip(';')};\n" for each in texts if each),
        "gap": gap,
    }


if __name__ == "__main__":
    main(Rails)
