"""A slip in the config must not keep the engineer on call from a run, so a home keeps the last one that it used."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from twiceshy_core.config.settings import Config
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace, home_of

_COPY = "last-config.json"


def keep(workspace: Workspace) -> None:
    draft = workspace.home / f"{_COPY}.{os.getpid()}"
    draft.write_text(workspace.config.model_dump_json(), encoding="utf-8")
    draft.replace(workspace.home / _COPY)


def forgiving(config: Path) -> Workspace:
    """For commands that only read runs or answer them."""
    try:
        return Workspace(config)
    except InputError as error:
        with suppress(OSError, ValidationError):
            workspace = Workspace(config, loaded=Config.model_validate_json((home_of(config) / _COPY).read_bytes()))
            print(f"{error}\nGoing on with the config as it was last used. Mend it before a resume.", file=sys.stderr)
            return workspace
        raise
