"""Puts fields' docstrings into a JSON schema. Pydantic would read them at each import, which slows every command."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    for name, field in schema.get("properties", {}).items():
        owner = next((each for each in model.__mro__ if name in inspect.get_annotations(each)), None)
        if owner and (text := _docstrings(owner).get(name)):
            field.setdefault("description", text)


@cache
def _docstrings(owner: type) -> dict[str, str]:
    [definition] = ast.parse(inspect.getsource(owner)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
