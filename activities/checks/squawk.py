"""Has squawk read the pending migrations' SQL, for what would lock a table or break the running code."""

import json
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from activities.commands import process
from twiceshy_core.runs.verdicts import Finding, PendingSql, Squawk
from twiceshy_core.workspace import Workspace

_SECONDS = 20
_KEPT = 50
# Advice on style, and on timeouts and reruns, which the presets see to. Nearly every migration would get it.
_LEFT_OUT = re.compile(r"prefer-.*|require-.*timeout.*")
_LITERAL = re.compile(r"'(?:[^']|'')*(?:'|$)")


async def read(pending: Sequence[PendingSql], workspace: Workspace) -> Squawk:
    program = shutil.which("squawk", path=Path(sys.executable).parent) or shutil.which("squawk")
    if not program:
        return Squawk(gaps=("It was not run, as it is not installed: `pip install squawk-cli`",))
    redact = workspace.redact
    gaps = [f"The SQL of {each.name} could not all be produced: {redact(each.gap)}" for each in pending if each.gap]
    written = [each for each in pending if each.sql.strip()]
    if not written:
        return Squawk(gaps=tuple(gaps[:_KEPT]))
    with TemporaryDirectory(prefix="twiceshy-") as folder:
        files = {str(Path(folder, f"{index:05}.sql")): each for index, each in enumerate(written)}
        for path, each in files.items():
            Path(path).write_text(each.sql)
        report = Path(folder, "report")  # a long one would be cut, as output
        argv = ("sh", "-c", 'exec "$@" > "$0"', str(report), program, "--reporter=json", *files)
        ended = await process.run(argv, workspace.folder, workspace.command_environment, _SECONDS)
        try:
            warnings = json.loads(report.read_text())
        except (OSError, ValueError):
            return Squawk(gaps=(f"It gave no report: {redact(ended.output)[-300:] or 'time ran out'}",))
    findings = []
    for each in warnings:
        if each["rule_name"] == "syntax-error":  # after which it reports nothing else of that file
            gaps.append(f"It could not parse the SQL of {files[each['file']].name}")
        elif not _LEFT_OUT.fullmatch(each["rule_name"]):
            findings.append(_finding(each, files[each["file"]], workspace))
    findings = list(dict.fromkeys(findings))
    if len(findings) > _KEPT:
        gaps.insert(0, f"It has {len(findings) - _KEPT} more findings, which were not kept")
    return Squawk(findings=tuple(findings[:_KEPT]), gaps=tuple(dict.fromkeys(gaps))[:_KEPT])


def _finding(warning: dict[str, Any], migration: PendingSql, workspace: Workspace) -> Finding:
    line = workspace.redact(_LITERAL.sub("?", migration.sql.split("\n")[warning["line"]]))
    return Finding(
        migration=migration.name, rule=warning["rule_name"], message=warning["message"], sql=line.strip()[:160]
    )
