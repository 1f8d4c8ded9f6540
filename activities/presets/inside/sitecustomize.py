"""Python imports this as it starts, if its folder is on PYTHONPATH. It has a migration tool watched once that loads.

The files in this folder run on the project's Python, 3.8 or later, and twiceshy never imports them.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

_HOOKS = {"alembic.runtime.migration": "watch_alembic", "django.db.migrations.executor": "watch_django"}


class _AfterImport:
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        hook = _HOOKS.pop(name, None)
        spec = find_spec(name) if hook else None
        if hook and spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_watch(module: Any) -> None:
                load(module)
                if module.__name__ == name:  # a loader may serve many modules
                    getattr(import_module("twiceshy_hooks"), hook)(module)

            spec.loader.exec_module = load_and_watch  # type: ignore[method-assign]
        return spec


def _run_the_hidden_one() -> None:
    """The project or the system may have a `sitecustomize` too."""
    spec = PathFinder.find_spec("sitecustomize", [each for each in sys.path if Path(each) != Path(__file__).parent])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, _AfterImport())
_run_the_hidden_one()
