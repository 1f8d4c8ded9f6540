"""Reads YAML or JSON into a model. Every scalar stays the text that was typed."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from twiceshy_core.model import InputError
from twiceshy_core.text.quoting import quoted

MAX_BYTES = 1_000_000
_MAX_DEPTH = 20
_MAX_VALUES = 50_000  # counted with aliases expanded, as is MAX_BYTES
_NULLS = {"", "~", "null", "Null", "NULL"}
_TITLE = re.compile(r"\A(?:(?:[^\s:{\[\-%][^:\n]*|-{4,}|[ \t]*)\n){1,20}+(?=[^\n]*:|\s*\{)")
_PLAINLY = {
    "missing": "is required",
    "tuple_type": "must be a list, such as [one, two]",
    "dict_type": "must be `name: value` pairs",
    "model_type": "must be `name: value` pairs",
    "string_type": 'must be text; put it in quotes if it starts with a brace, as in "{{revision}}"',
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "is too long a number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "may be at most {le}",
    "literal_error": "must be {expected}",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_long": "may have at most {max_length:,} entries",
}
_CULPRITS = {"\t": "tab", "\xa0": "non-breaking space", "```": "Markdown fence"}
_M = TypeVar("_M", bound=BaseModel)


def read(path: Path, model: type[_M]) -> _M:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1), model, is_json=path.suffix.lower() == ".json")
    except OSError as error:
        problems = error.strerror or str(error)
    except InputError as error:
        problems = str(error)
    raise InputError("\n".join(f"{path}: {problem}" for problem in problems.split("\n")))


def parse(raw: bytes, model: type[_M], *, is_json: bool) -> _M:
    if len(raw) > MAX_BYTES:
        raise InputError("is larger than the limit of 1 MB")
    try:
        text = raw.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    return validated(values(_without_title(text, model.model_fields), is_json=is_json), model)


def values(text: str, *, is_json: bool = False) -> Any:
    try:
        return _json(text) if is_json else _yaml(text)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain_syntax(error, text)) from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not JSON: {error.msg}") from None
    except yaml.YAMLError as error:
        raise InputError(" ".join(str(error).split())) from None


def validated(given: object, model: type[_M]) -> _M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError("\n".join(_explain(each) for each in error.errors()[:10])) from None


def plainly(error: ErrorDetails) -> str:
    if words := _PLAINLY.get(error["type"]):
        return words.format_map(error.get("ctx", {}))
    return error["msg"].removeprefix("Value error, ")


def _without_title(text: str, fields: Iterable[str]) -> str:
    """Blank a title above the fields, keeping line numbers. A line that starts like a field is a typo, not a title."""
    title = match[0] if (match := _TITLE.match(text)) else ""
    if typo := re.search(rf"(?im)^({'|'.join(fields)})\b.*", title):
        raise InputError(f"{quoted(typo[0])} needs a colon after {typo[1]}, or a # in front if it is a title")
    return "\n" * title.count("\n") + text[len(title) :]


def _explain(error: ErrorDetails) -> str:
    place = ".".join(_key(str(part)) for part in error["loc"] if part != "[key]")
    return f"{place}: {plainly(error)}" if place else plainly(error)


def _key(name: str) -> str:
    return name if len(name) <= 80 and name.isprintable() else quoted(name)


def _explain_syntax(error: yaml.MarkedYAMLError, text: str) -> str:
    """The parser's own message does not name the character, which is often one that cannot be seen."""
    at = error.problem_mark.line if error.problem_mark else 0
    nearby = "".join(text.split("\n")[max(at - 1, 0) : at + 1])
    culprit = next((f" (remove the {name})" for each, name in _CULPRITS.items() if each in nearby), "")
    return f"line {at + 1}: not YAML: {error.problem}{culprit}"


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"the key {quoted(key)} is given twice")
        mapping[key] = value
    return mapping


def _json(text: str) -> Any:
    try:
        return _Budget().spend(json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_unique))
    except RecursionError:
        raise InputError(f"is nested deeper than the limit of {_MAX_DEPTH} levels") from None


def _yaml(text: str) -> Any:
    events = yaml.parse(text, yaml.CBaseLoader)
    documents = [_Builder(events).value(next(events)) for each in events if isinstance(each, yaml.DocumentStartEvent)]
    match [document for document in documents if document is not None]:
        case [document]:
            return document
        case []:
            raise InputError("is empty")
        case _:
            raise InputError("holds several YAML documents; give each its own file")


class _Budget:
    """Refuses a document as soon as it passes a limit."""

    def __init__(self) -> None:
        self._values = 0
        self._characters = 0

    def count(self, value: Any, depth: int) -> None:
        self._values += 1
        self._characters += len(value) if isinstance(value, str) else 0
        if depth > _MAX_DEPTH:
            raise InputError(f"is nested deeper than the limit of {_MAX_DEPTH} levels")
        if self._values > _MAX_VALUES or self._characters > MAX_BYTES:
            raise InputError(f"holds more than the limit of {_MAX_VALUES:,} values or 1 MB, with aliases expanded")

    def spend(self, value: Any, depth: int = 0) -> Any:
        self.count(value, depth)
        if isinstance(value, dict | list):
            for child in value.values() if isinstance(value, dict) else value:
                self.spend(child, depth + 1)
        return value


class _Builder:
    """Builds values from parser events, so that a limit stops the parser early."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Any] = {}
        self._budget = _Budget()

    def value(self, event: Any, depth: int = 0) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{_line(event)}the alias *{event.anchor} has no finished anchor above it")
            return self._budget.spend(self._anchors[event.anchor], depth)
        self._budget.count(getattr(event, "value", None), depth)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, start: Any, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(f"{_line(key)}a key must be text; put a value that starts with a brace in quotes")
            if key.value in mapping:
                raise InputError(f"{_line(key)}the key {quoted(key.value)} is given twice")
            mapping[key.value] = self.value(next(self._events), depth + 1)
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise InputError(f"{_line(start)}`<<` can only merge `name: value` pairs")
            mapping = base | mapping
        return mapping

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}: "
