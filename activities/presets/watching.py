"""Puts the files of `inside/` where a migration tool's Python finds them, and reads what they report."""

import os
import re
import sys
from collections import Counter
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from activities.presets.tool import Tool

INSIDE = Path(__file__).with_name("inside")
ONLY = "TWICESHY_ONLY"
"""In a rehearsal, the variable that says how the copy is known. See `inside/twiceshy_guard.py`."""
MEASURED = "TWICESHY_MEASURED"
"""In a rehearsal, the variable that names the file for the migrations' measurements."""
OUTLOOK = "TWICESHY_OUTLOOK"
"""The variable that has the tool report what `outlook.py` reads."""
# The first line stops a `via` that joins its words and splits them anew, as ssh does.
_CARRY = """[ "$0" = twiceshy ] || exit 1
export TWICESHY_WATCH_COPY="$(mktemp -d)" && [ -d "$TWICESHY_WATCH_COPY" ] || exit 1
while [ "$1" != -- ]; do printf %s "$2" > "$TWICESHY_WATCH_COPY/$1"; shift 2; done; shift
PYTHONUNBUFFERED=1 PYTHONPATH="$TWICESHY_WATCH_COPY${PYTHONPATH:+:$PYTHONPATH}" exec "$@"
"""


def inside(name: str) -> Any:
    """One of those files, for a preset whose tool is not Python."""
    if str(INSIDE) not in sys.path:
        sys.path.append(str(INSIDE))
    return import_module(f"twiceshy_{name}")


def carrying(tool: Tool, via: int) -> Tool:
    """For a tool whose first `via` words lead where the worker's files and variables do not, as into a container."""
    files = [word for path in INSIDE.glob("*.py") for word in (path.name, path.read_text())]
    variables = [f"{name}={value}" for name, value in (tool.environment or {}).items() if name in (ONLY, OUTLOOK)]
    carrier = ["sh", "-c", _CARRY, "twiceshy", *files, "--", *(["env", *variables] if variables else [])]
    return replace(tool, words=[*tool.words[:via], *carrier, *tool.words[via:]])


def keep_measurements(tool: Tool) -> None:
    if path := os.environ.get(MEASURED):
        with Path(path).open("a") as file:
            file.writelines(f"{each}\n" for each in tool.heard("measured"))


def unsettled(tool: Tool, output: str) -> str | None:
    """The migration that may have left some of its work behind, after a watched tool has failed."""
    began = tool.heard("began")
    if not began and re.search(r"Running upgrade|Applying \S+\.\.\.", output):
        return "The last migration"
    return next(iter(Counter(began) - Counter(tool.heard("settled"))), None)
