"""The files that a playbook lets its scripts see."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from twiceshy_core.config.playbook import Scripts
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace

_MAX_MB = 64
MAX_ENTRIES = 10_000

Files = Mapping[Path, Path]
"""Where each file or folder really is, by the relative name that a script knows it by."""


def declared(settings: Scripts, workspace: Workspace) -> Files:
    found = {Path(name): _locate(name, workspace) for name in settings.files}
    # A path inside another is not mounted: a script could swap it for a link, which the next mount would follow.
    return {name: source for name, source in found.items() if found.keys().isdisjoint(name.parents)}


def _locate(name: str, workspace: Workspace) -> Path:
    path = workspace.folder / name
    home = workspace.home.resolve()
    if not path.exists():
        raise _refusal(name, f"does not exist in {workspace.folder}")
    path = path.resolve()
    if not path.is_relative_to(workspace.folder.resolve()):
        raise _refusal(name, "is a symlink that leads out of the config's folder")
    if home.is_relative_to(path) or path.is_relative_to(home):
        raise _refusal(name, "holds twiceshy's own state")
    if workspace.config_path.resolve().is_relative_to(path):
        raise _refusal(name, "holds twiceshy's config")
    return path


def copy(files: Files, scratch: Path) -> Files:
    _check_size(files)
    for name, source in files.items():
        try:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, scratch / name, symlinks=True)
            else:
                shutil.copy2(source, scratch / name)
        except OSError as error:
            raise _refusal(name, f"cannot be copied ({error})") from error
    return {name: scratch / name for name in files}


def _check_size(files: Files) -> None:
    size = 0
    for count, (name, path) in enumerate(_entries(files), 1):
        if not (path.is_symlink() or path.is_dir() or path.is_file()):
            raise _refusal(name, f"holds a socket, pipe or device ({path.name})")
        size += path.lstat().st_size
        if size > _MAX_MB << 20 or count > MAX_ENTRIES:
            raise _refusal(name, f"is too large to copy (the limit is {_MAX_MB} MB and {MAX_ENTRIES:,} files in all)")


def _entries(files: Files) -> Iterator[tuple[Path, Path]]:
    for name, source in files.items():
        yield name, source
        yield from ((name, path) for path in source.rglob("*"))


def _refusal(name: str | Path, reason: str) -> InputError:
    return InputError(f"scripts.files: {str(name)!r} {reason}; list only what a script needs")
