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
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

_HOOKS: dict[str, Callable[[Any], None]] = {}


class _AfterImport:
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if not (hook := _HOOKS.pop(name, None)):
            return None
        try:
            spec = find_spec(name)
        finally:
            _HOOKS[name] = hook  # a module may be looked for without being loaded
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_hook(module: Any) -> None:
                load(module)
                if module.__name__ == name and name in _HOOKS:  # a loader may serve many modules
                    _HOOKS.pop(name)(module)

            spec.loader.exec_module = load_and_hook  # type: ignore[method-assign]
        return spec


def _run_the_hidden_one() -> None:
    """The project or the system may have a `sitecustomize` too. Through `via`, this folder may be there twice."""
    others = [each for each in sys.path if not os.access(Path(each, "twiceshy_hooks.py"), os.F_OK)]
    spec = PathFinder.find_spec("sitecustomize", others)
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
