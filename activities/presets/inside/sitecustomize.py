"""Python imports this as it starts, if its folder is on PYTHONPATH. It has a migration tool watched once that loads.

In a rehearsal it also has each database driver guarded.
The files in this folder run on the project's Python, 3.8 or later, and twiceshy never imports them.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

_HOOKS: dict[str, Callable[[Any], None]] = {}


class _AfterImport:
    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        others = [each for each in sys.meta_path if each is not self] if name in _HOOKS else []
        spec = next(filter(None, (each.find_spec(name, *where) for each in others if hasattr(each, "find_spec"))), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_hook(module: Any) -> None:
                load(module)
                if module.__name__ == name and name in _HOOKS:  # a loader may serve many modules
                    _HOOKS.pop(name)(module)

            spec.loader.exec_module = load_and_hook  # type: ignore[method-assign]
        return spec


def _run_the_hidden_one() -> None:
    """The project or the system may have a `sitecustomize` too."""
    spec = PathFinder.find_spec("sitecustomize", [each for each in sys.path if Path(each) != Path(__file__).parent])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if not os.environ.get("TWICESHY_UNWATCHED"):
    _HOOKS["alembic.runtime.migration"] = lambda module: import_module("twiceshy_hooks").watch_alembic(module)
    _HOOKS["django.db.migrations.executor"] = lambda module: import_module("twiceshy_hooks").watch_django(module)
if os.environ.get("TWICESHY_ONLY"):
    _HOOKS.update(import_module("twiceshy_guard").HOOKS)
    for _name in _HOOKS.keys() & sys.modules.keys():  # a `.pth` file runs before this one
        _HOOKS.pop(_name)(sys.modules[_name])
sys.meta_path.insert(0, _AfterImport())
_run_the_hidden_one()
