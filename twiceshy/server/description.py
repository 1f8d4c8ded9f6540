"""The OpenAPI description. It is made when it is first asked for, because that takes longer than starting does."""

import inspect
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from twiceshy.api.operation import Operation, Role
from twiceshy.server.operations import declared

_Json = dict[str, Any]
_ABOUT = """\
A route that is tagged `stable` keeps working: later releases only add to its arguments and its JSON. A route that is
tagged `unstable` serves the command line of the same release, and may change or go in any other.

`x-role` is the least role that may use a route. A body may be up to 1 MB. A list is read in pages, with `limit` and
`offset`. Values are read as they are in a ticket file: the number 1.10 serves as the text "1.10", and 0 as false.
"""
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any text that is new for each request. For a day, a repeat of it gets the first answer.",
    "schema": {"type": "string"},
}
_DETAIL = {"type": ["string", "array"], "description": "A sentence. Only a bad query to /api/runs gives a list."}
PROBLEM = {"type": "object", "required": ["detail"], "properties": {"detail": _DETAIL}}
_PROBLEMS = {
    401: "There is no valid token.",
    403: "The user's role does not allow it.",
    404: "The path names something that does not exist.",
    409: "It could not be done as things stand.",
    413: "The body is larger than 1 MB.",
    422: "The input is bad, or the environment refuses it. Nothing has changed.",
    429: "There have been too many requests.",
    503: "Temporal or the store is not answering.",
}


def describe(app: FastAPI) -> _Json:
    if app.openapi_schema:
        return app.openapi_schema
    whole = get_openapi(title=app.title, version=app.version, description=_ABOUT, routes=app.routes)
    for path, methods in whole["paths"].items():
        for method, described in methods.items():
            described["tags"] = ["stable"]
            if path.startswith("/api/"):
                _add_common(described, method, "viewer" if method == "get" else "editor")
    operations = sorted(declared(), key=lambda each: each.route.path)
    wanted: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = []
    for each in operations:
        wanted += [(each.name, "validation", TypeAdapter(each.arguments)), (each.name, "serialization", each.result)]
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    models = shared["$defs"]
    for each in operations:
        arguments = models.pop(schemas[each.name, "validation"]["$ref"].rpartition("/")[2])
        methods = whole["paths"].setdefault(each.route.path.replace(":path}", "}"), {})
        methods[each.route.method.lower()] = _operation(each, arguments, schemas[each.name, "serialization"])
    whole["components"]["schemas"] |= models | {"Problem": PROBLEM}
    app.openapi_schema = whole
    return whole


def _operation(operation: Operation[..., Any], arguments: _Json, result: _Json) -> _Json:
    route = operation.route
    required = arguments.get("required", [])
    places = {name: "path" if name in route.names else "query" for name in arguments["properties"]}
    in_body = {name: arguments["properties"][name] for name in places if route.has_body and places[name] != "path"}
    described: _Json = {
        "operationId": operation.name,
        "summary": operation.name.replace("_", " ").capitalize(),
        "description": inspect.getdoc(operation.run) or "",
        "tags": ["stable" if route.stable else "unstable"],
        "security": [{"HTTPBearer": []}],
        "parameters": [
            {
                "name": name,
                "in": place,
                "required": name in required,
                "schema": _not_null(arguments["properties"][name]),
            }
            for name, place in places.items()
            if name not in in_body
        ],
        "responses": {"200": {"description": "It was done.", "content": {operation.media_type: {"schema": result}}}},
    }
    if in_body:
        needed = [name for name in required if name in in_body]
        body = {"type": "object", "properties": in_body, "required": needed, "additionalProperties": False}
        described["requestBody"] = {"required": bool(needed), "content": {"application/json": {"schema": body}}}
    _add_common(described, route.method.lower(), route.role)
    return described


def _add_common(described: _Json, method: str, role: Role) -> None:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    problems = {str(status): {"description": why, "content": content} for status, why in _PROBLEMS.items()}
    described["responses"] = problems | described["responses"] | {"422": problems["422"]}
    described["x-role"] = role
    if method != "get":
        described["parameters"] = [*described.get("parameters", ()), _KEY]


def _not_null(schema: _Json) -> _Json:
    """A query has no null. The argument is left out instead."""
    kinds = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
    return kinds[0] if len(kinds) == 1 else schema
