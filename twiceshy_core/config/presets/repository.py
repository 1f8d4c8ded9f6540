"""A bounded look at a repository's files. Nothing in it is run."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from twiceshy_core.config.presets.clues import Clue

_MAX_FILES = 5000
_MAX_DEPTH = 4
_MAX_BYTES = 200_000
_NOT_THE_SERVICE = re.compile(
    r"\..*|node_modules|vendor|third_party|site-packages|dist|(__)?tests?(__)?|examples?|docs?"
)
_TEST = re.compile(r"^test_|[._](test|spec)\.\w+$")


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files = list(islice(self._walk(), _MAX_FILES))

    def texts(self, *patterns: str) -> Iterator[tuple[Path, str]]:
        """The files with such names, the shallowest first."""
        for path in self._files:
            if any(path.match(pattern) for pattern in patterns):
                with suppress(OSError), (self.root / path).open(encoding="utf-8-sig", errors="replace") as file:
                    yield path, file.read(_MAX_BYTES)

    def search(self, expression: str, *patterns: str) -> Clue | None:
        """The first file that matches, and the expression's group."""
        matches = ((path, re.search(expression, text)) for path, text in self.texts(*patterns))
        return next((Clue(path, match[1]) for path, match in matches if match), None)

    def documents(self, holding: str, *patterns: str) -> Iterator[tuple[Path, Any]]:
        """YAML, with every scalar as text. A template is left out."""
        import yaml  # every preset's command imports this module

        for path, text in self.texts(*patterns):
            if holding in text:
                with suppress(yaml.YAMLError, RecursionError):
                    yield from ((path, document) for document in yaml.load_all(text, yaml.BaseLoader))

    def _walk(self) -> Iterator[Path]:
        folders = [Path()]
        for folder in folders:
            with suppress(OSError):
                entries = sorted(os.scandir(self.root / folder), key=lambda entry: entry.name)
                if folder.parts and any(entry.name == "pyvenv.cfg" for entry in entries):
                    continue
                yield from (
                    folder / entry.name for entry in entries if entry.is_file() and not _TEST.search(entry.name)
                )
                inner = [folder / entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
                if len(folder.parts) < _MAX_DEPTH and len(folders) < _MAX_FILES:
                    folders += [each for each in inner if not _NOT_THE_SERVICE.fullmatch(each.name)]


def dig(document: Any, *keys: str | int) -> str:
    """The text at that place, or none if the document has another shape."""
    return found.strip() if isinstance(found := _at(document, keys), str) else ""


def items(document: Any, *keys: str) -> list[tuple[Any, Any]]:
    """Likewise, the entries of a mapping or a list."""
    found = _at(document, keys)
    return list(found.items() if isinstance(found, dict) else enumerate(found) if isinstance(found, list) else ())


def _at(document: Any, keys: Iterable[str | int]) -> Any:
    for key in keys:
        try:
            document = document[key] if not isinstance(document, str) else None
        except (KeyError, IndexError, TypeError):
            return None
    return document
