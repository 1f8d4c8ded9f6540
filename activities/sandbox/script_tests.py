"""Tries a drafted script where it can do no harm: shellcheck, a run on copies, then the playbook's test."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from temporalio import activity

from activities.commands import process
from activities.sandbox import bubblewrap, files
from twiceshy_core.config.fields import Command, spoken
from twiceshy_core.config.playbook import Scripts
from twiceshy_core.model import InputError, Model
from twiceshy_core.workspace import Workspace

_Stage = Literal["sandbox", "shellcheck", "script", "test"]

_OUTPUT = 3000
_LINT_SECONDS = 30
_DIRECTIVE = re.compile(r"#[^\w\n]*shellcheck", re.IGNORECASE)
# Words that come before the program itself, as in `env CI=1 timeout 5 sh -e check.sh`.
_LAUNCHER = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|(.*/)?(env|exec|timeout|(ba|da|z)?sh|python[\d.]*|node|perl|ruby|php)")


class ScriptTest(Model):
    script: str
    argv: Command
    """The ready command that runs the script."""
    test: Command
    """With its placeholders filled."""
    settings: Scripts


class ScriptResult(Model):
    passed: bool
    stage: _Stage
    """The last stage reached. No revision of the script mends a failure at `sandbox`."""
    output: str


class ScriptTester:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def rehearse_script(self, request: ScriptTest) -> ScriptResult:
        if problem := await bubblewrap.problem():
            return self._verdict("sandbox", problem)
        scratch = TemporaryDirectory(prefix="twiceshy-script-test-", ignore_cleanup_errors=True)
        try:
            return await self._test(request, Path(scratch.name).resolve())
        except InputError as error:
            return self._verdict("sandbox", str(error))
        finally:
            await asyncio.to_thread(scratch.cleanup)

    async def _test(self, request: ScriptTest, scratch: Path) -> ScriptResult:
        workspace = self._workspace
        settings = request.settings.but(network=False)
        folder = scratch / "files"
        copies = await asyncio.to_thread(files.copy, files.declared(settings, workspace), folder)
        if findings := await _lint(request.script, scratch):
            return self._verdict("shellcheck", findings)
        programs = {name: seal for name in _programs(request.test) if (seal := _seal(folder, name))}
        stages: dict[_Stage, Command] = {"script": request.argv, "test": request.test}
        for stage, argv in stages.items():
            line = bubblewrap.command(argv, settings, copies, hidden=(workspace.folder, workspace.home))
            ended = await process.run(line, scratch, bubblewrap.ENVIRONMENT, settings.timeout.total_seconds())
            if changed := [name for name, seal in programs.items() if _seal(folder, name) != seal]:
                return self._verdict("script", f"the script changed {changed[0]}, which is its test; leave that alone")
            if ended.code is None:
                return self._verdict(stage, f"did not finish within {spoken(settings.timeout)}\n{ended.output}")
            if ended.code:
                return self._verdict(stage, f"exited with code {ended.code}\n{ended.output}")
        return self._verdict("test", ended.output, passed=True)

    def _verdict(self, stage: _Stage, output: str, passed: bool = False) -> ScriptResult:
        output = self._workspace.redact(output)  # before the cut: half a secret would not be recognised
        if len(output) > _OUTPUT:
            output = f"{output[: _OUTPUT // 3]}\n[... cut ...]\n{output[-(_OUTPUT * 2 // 3 - 15) :]}"
        return ScriptResult(passed=passed, stage=stage, output=output)


async def _lint(script: str, scratch: Path) -> str | None:
    if _DIRECTIVE.search(script):
        return "a script may not hold `# shellcheck` directives; remove them, and mend what shellcheck finds"
    if "\0" in script:
        return "a script may not hold a NUL character"
    (scratch / "script").write_bytes(script.encode(errors="replace"))
    argv = [bubblewrap.shellcheck(), "--norc", "--shell=sh", "--severity=warning", "--format=gcc", "script"]
    ended = await process.run(argv, scratch, bubblewrap.ENVIRONMENT | {"LC_ALL": "C.UTF-8"}, _LINT_SECONDS)
    if ended.code in (0, 1):
        return (ended.output or "shellcheck failed") if ended.code else None
    raise InputError(f"shellcheck gave no verdict ({ended.output or 'it ran out of time, or was killed'})")


def _programs(words: Sequence[str]) -> Iterator[str]:
    """What a command runs, as opposed to what it reads: `a` in `./a x`, `sh a x` and `sh -c 'true && ./a x'`."""
    for before, word in zip(("", *words), words, strict=False):
        if re.fullmatch(r"-[a-z]*c", before):
            for part in re.split(r"[;&|()\n]", word):
                yield from _programs([each.strip("'\"") for each in part.split()])
        yield word.removeprefix(f"{bubblewrap.FOLDER}/")
        if not _LAUNCHER.fullmatch(word):
            return


def _seal(folder: Path, name: str) -> tuple[object, ...] | None:
    """A value that changes if a copied file does, or if a link on the way to it does. None for any other name."""
    path = folder / name
    try:
        real = Path(os.path.realpath(path))
        if not (real.is_relative_to(folder) and real.is_file()):
            return None
        links = [each.readlink() for each in (path, *path.parents) if each.is_symlink()]
        return real, links, sha256(real.read_bytes()).digest()
    except OSError:
        return None
