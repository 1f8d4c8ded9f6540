"""The files of the revision that is being deployed: in a folder, in Git, or wherever `via` leads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from activities.presets.tool import Failed, Tool, environment
from activities.presets.watching import INSIDE
from twiceshy_core.config.presets.calls import Call


class NoSuchRevision(Failed):
    def __init__(self, message: str, advice: str) -> None:
        super().__init__(message)
        self.advice = advice


@contextmanager
def opened(call: Call) -> Iterator[Tool]:
    """The migration tool, ready to run among those files."""
    folder = Path(call["folder"]).absolute()
    program, *words = call.tool
    if not folder.is_dir():
        said = f"the folder {call['folder']} does not exist; put the revision's files there, or mend `folder`"
        raise NoSuchRevision(said, f"Check the ticket's revision against `ls {folder.parent}`.")
    # A virtual environment is in the real folder, not in Git.
    tool = Tool([str(folder / program) if os.sep in program else program, *words], folder, _environment(call))
    if not call["git"]:
        yield tool
        return
    with TemporaryDirectory(prefix="twiceshy-") as scratch:
        yield replace(tool, folder=_export(folder, call["git"], Path(scratch)))


def _export(folder: Path, ref: str, scratch: Path) -> Path:
    """Check `ref` out through an index of its own, which leaves the team's checkout alone."""
    git = Tool(["git"], folder, os.environ | {"GIT_TERMINAL_PROMPT": "0"})
    copy = scratch / "files"
    top, within = git.ask("rev-parse", "--show-toplevel", "--show-prefix").split("\n")[:2]
    fetched = ""
    if not _commit(git, ref):
        try:
            git.ask("fetch", "--quiet", "--tags")
        except Failed as failure:
            fetched = f"\ngit fetch failed: {failure}"
    if not (commit := _commit(git, ref)):
        said = f"Git has no tag or commit {ref}; push it, or mend `git`{fetched}"
        raise NoSuchRevision(said, f"Run `git push origin {ref}` where it was made.")
    git = Tool(["git"], Path(top), os.environ | {"GIT_INDEX_FILE": str(scratch / "index")})
    git.ask("read-tree", commit)
    git.ask("checkout-index", "--all", f"--prefix={copy}/")
    if not (copy / within).is_dir():
        said = f"the folder {within} does not exist as of {ref} in Git"
        raise NoSuchRevision(said, f"Check `folder` against `git ls-tree -d {ref}`.")
    return copy / within


def _commit(git: Tool, ref: str) -> str | None:
    with suppress(Failed):
        return git.ask("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip()
    return None


def _environment(call: Call) -> dict[str, str]:
    variables = {"PYTHONUNBUFFERED": "1"} | environment(call)
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(INSIDE), variables.get("PYTHONPATH")]))
    return variables
