"""`use: alembic`. A version is Alembic's revision id, several with commas between, or `base`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from activities.presets.migrator import Migrator
from activities.presets.tool import Failed, Stopped, Tool, Unfinished, main
from twiceshy_core.presets import alembic_scripts

_BASE = "base"
_REVISION = re.compile(r"(?m)^Rev: (\S+)(.*)\n(?:Parent|Merges): (.*)\n(?:.+\n)*?Path: (.*)")


class Alembic(Migrator):
    _history: Sequence[tuple[str, str, str, str]] = ()  # children before their parents
    _paths: dict[str, str]  # of the pending revisions
    _transactional = False  # the database can take a schema change back
    _atomic = False  # and no pending migration leaves its transaction

    def _version(self, tool: Tool) -> str:
        return ",".join(self._applied(tool)) or _BASE

    def _applied(self, tool: Tool) -> list[str]:
        try:
            said = tool.ask("current", "--verbose")
        except Failed as failure:
            if stranger := re.search(r"Can't locate revision identified by ('.*')", str(failure)):
                raise Failed(
                    f"the database is at {stranger[1]}, which is not among this revision's migrations; "
                    "to go back, first downgrade with the files of the revision that has it"
                ) from None
            raise
        self._transactional = bool(re.search(r"Current revision\(s\) for (postgres|mssql)", said))
        return sorted(found[1] for found in _REVISION.finditer(said))

    def _pending(self, tool: Tool) -> list[str]:
        history = self._history = self._history or _REVISION.findall(tool.ask("history", "--verbose"))
        if len(heads := sorted(name for name, marks, _, _ in history if "(head)" in marks)) > 1:
            raise Failed(
                f"Multiple head revisions are present: {', '.join(heads)}; join them with `alembic merge heads`"
            )
        applied = set(self._applied(tool))
        for name, _, parents, _ in history:
            if name in applied:
                applied.update(parents.split(", "))
        self._paths = {name: path for name, _, _, path in reversed(history) if name not in applied}
        return list(self._paths)

    def _only_adds(self, tool: Tool) -> bool:
        return alembic_scripts.only_add(self._read(tool, *self._paths.values()))

    def _upgrade(self, tool: Tool) -> None:
        # Read now, since there is no time for it after a timeout.
        self._atomic = self._transactional and "autocommit_block" not in self._read(tool, *self._paths.values())
        tool.show("upgrade", "head")

    def _half_applied(self, tool: Tool, failure: Unfinished) -> str | None:
        for name, path in self._paths.items():
            if frame := re.search(rf'{re.escape(path.rpartition("/")[2])}", line (\d+), in upgrade', failure.output):
                script = self._read(tool, path)
                undone = self._transactional and "autocommit_block" not in script
                return name if not undone and alembic_scripts.had_begun(script, int(frame[1])) else None
        # A timeout leaves no traceback, and Flask-Migrate hides some.
        began = isinstance(failure, Stopped) or "Running upgrade" in failure.output
        return "The last migration" if began and not self._atomic else None

    def _downgrade(self, tool: Tool, version: str) -> None:
        wanted = version.split(",")
        for name in wanted:
            tool.show("downgrade", name)
        # That took back what descends from the version. A branch that was merged in beside it is still there.
        tried = set()
        while beside := [name for name in self._applied(tool) if name not in wanted]:
            if beside[0] in tried:
                raise Failed(f"error: {beside[0]} is still applied after its downgrade")
            tried.add(beside[0])
            tool.show("downgrade", f"{beside[0]}@-1")

    def _read(self, tool: Tool, *paths: str) -> str:
        """The scripts, end to end, from wherever the tool runs. Empty if they cannot be read."""
        try:
            return replace(tool, words=tool.words[: len(self._call.all("via"))]).ask("grep", "-h", "", *paths)
        except Failed:
            return ""


if __name__ == "__main__":
    main(Alembic)
