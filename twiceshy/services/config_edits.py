"""Brings edits of the config to a process that keeps running."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from twiceshy.services import last_config
from twiceshy_core.config import settings
from twiceshy_core.config.documents import MAX_BYTES
from twiceshy_core.config.settings import Config
from twiceshy_core.workspace import Workspace

_LOOK = 0.5  # seconds
_STEADY = 4  # looks that must agree, since the first half of a config may be a valid one
_log = logging.getLogger("twiceshy")


class ConfigEdits:
    """It compares contents, which no rename, swapped link or kept timestamp can hide."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: bytes | None = None
        self._looks = 0
        self._was_refused = False

    async def follow(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self.look)
            except Exception:
                _log.exception("Cannot take up the edit of %s", self._workspace.config_path)
            await asyncio.sleep(_LOOK)

    def look(self) -> None:
        """Each state of the file is taken up, or refused, once."""
        contents = _contents(self._workspace.config_path)
        self._looks = self._looks + 1 if contents == self._seen else 1
        self._seen = contents
        if self._looks != _STEADY:
            return
        try:
            config = settings.load(self._workspace.config_path)
        except ValueError as error:
            self._was_refused = True
            _log.error("The config does not load, so the last one that did stays in force:\n%s", error)
            return
        if _contents(self._workspace.config_path) == contents:
            self._take_up(config)

    def _take_up(self, config: Config) -> None:
        workspace = self._workspace
        before = workspace.config
        if changed := _changes(before, config):
            workspace.adopt(config)
            _log.info("The config was edited: %s. Open runs keep the playbook that they have.", ", ".join(changed))
            for problem in sorted({*config.secret_problems()} - {*before.secret_problems()}):
                _log.warning("%s Setting a variable takes a restart.", problem)
            last_config.keep(workspace)
        elif self._was_refused:
            _log.info("The config loads again, and is as it was.")
        self._was_refused = False


async def with_each(setting: Callable[[], object], work: Callable[[], Coroutine[Any, Any, object]]) -> None:
    """Do the work, and begin it afresh whenever the setting has changed. Until cancelled, or the work fails."""
    while True:
        begun_with = setting()
        working = asyncio.create_task(work())
        try:
            while setting() == begun_with:
                await asyncio.sleep(_LOOK)
                if working.done():
                    working.result()
        finally:
            working.cancel()
            await asyncio.wait([working])


def _contents(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError:
        return None


def _changes(before: Config, after: Config) -> list[str]:
    """As JSON, because the order of a playbook's names matters, and dictionaries compare without it."""
    parts: dict[str, Any] = {name: {name} for name in Config.model_fields if name != "playbooks"}
    parts |= {f"playbooks.{name}": {"playbooks": {name}} for name in before.playbooks | after.playbooks}
    return [
        name
        for name, part in parts.items()
        if before.model_dump_json(include=part) != after.model_dump_json(include=part)
    ]
