"""`use: alembic`. A version is Alembic's revision id, several with commas between, or `base`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Literal

from activities.presets.migration_options import MigrationOptions, in_python
from activities.presets.migrator import DatabaseSurvey, MigrationFile, Migrator
from activities.presets.tool import Failed, Tool, main
from twiceshy_core.config.presets import alembic_scripts
from twiceshy_core.config.presets.clues import Service, Tooling
from twiceshy_core.config.presets.repository import Repository

_BASE = "base"
_REVISION = re.compile(
    r"(?m)^Rev: (\S+)(.*)\n(?:Parent|Merges): (.*)\n(?:Also depends on: (.*)\n)?(?:.+\n)*?Path: (.*)"
)


class Options(MigrationOptions):
    use: Literal["alembic"]

    usual_tool = ("alembic",)
    upgrade = "upgrade head"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        if found := repository.search(r"(?m)^\s*(script_location)", "alembic.ini", "pyproject.toml"):
            tooling = Tooling(found.source, {"use": "alembic"})
            return in_python(repository.root, found.source.parent, ["alembic"], tooling)
        if found := repository.search(r"(flask_migrate)", "alembic.ini"):
            tooling = Tooling(found.source, {"use": "alembic", "tool": ["flask", "db"]})
            return in_python(repository.root, found.source.parent.parent, ["flask", "db"], tooling)
        return None


class Alembic(Migrator):
    _scripts: list[MigrationFile] | None = None

    def _version(self, tool: Tool) -> str:
        return ",".join(self._heads(tool)) or _BASE

    def _heads(self, tool: Tool) -> list[str]:
        """The database's, even if the revision lacks one, which Alembic takes for an error."""
        try:
            said = tool.ask("current", "--verbose")
        except Failed as failure:
            strangers = re.findall(r"Can't locate revision identified by '(.*)'", str(failure))
            heads = tool.heard("head") or strangers
            # Flask-Migrate may hide the error.
            if strangers or (heads and not set(heads) <= {each.name for each in self._history(tool)}):
                return sorted(set(heads))
            raise
        return sorted(found[1] for found in _REVISION.finditer(said))

    def _survey(self, tool: Tool) -> DatabaseSurvey:
        scripts = self._history(tool)
        reached = set(self._heads(tool))
        ahead = sorted(reached - {each.name for each in scripts})
        for each in reversed(scripts):
            if each.name in reached:
                reached.update(each.parents)
        applied = [each for each in scripts if each.name in reached]
        others = [each for each in scripts if each.name not in reached]
        return (
            DatabaseSurvey(applied=applied, uncertain=others, ahead=ahead) if ahead else DatabaseSurvey(others, applied)
        )

    def _history(self, tool: Tool) -> list[MigrationFile]:
        """Parents before their children."""
        if self._scripts is None:
            history = _REVISION.findall(tool.ask("history", "--verbose"))[::-1]
            if len(heads := sorted(name for name, marks, *_ in history if "(head)" in marks)) > 1:
                raise Failed(
                    f"Multiple head revisions are present: {', '.join(heads)}; join them with `alembic merge heads`"
                )
            sources = self._read(tool, [path for *_, path in history])
            self._scripts = [
                _script(name, f"{parents}, {needs}", sources[path]) for name, _, parents, needs, path in history
            ]
        return self._scripts

    def _sources(self, tool: Tool, names: Sequence[str]) -> dict[str, str]:
        return {each.name: each.source for each in self._history(tool) if each.name in names}

    def _upgrade(self, tool: Tool) -> None:
        tool.show("upgrade", "head")

    def _downgrade(self, tool: Tool, version: str) -> None:
        wanted = version.split(",")
        if self._heads(tool) == (sorted(wanted) if version != _BASE else []):
            return
        for name in wanted:
            tool.show("downgrade", name)
        # That took back what descends from the version. A branch that was merged in beside it is still there.
        tried = set()
        while beside := [name for name in self._heads(tool) if name not in wanted]:
            if beside[0] in tried:
                raise Failed(f"error: {beside[0]} is still applied after its downgrade")
            tried.add(beside[0])
            tool.show("downgrade", f"{beside[0]}@-1")

    def _read(self, tool: Tool, paths: list[str]) -> dict[str, str]:
        """The scripts, from wherever the tool runs. Empty if they cannot be read."""
        sources = dict.fromkeys(paths, "")
        with suppress(Failed):
            via = replace(tool, words=tool.words[: len(self._call.all("via"))])
            for line in via.ask("grep", "-a", "", "/dev/null", *paths).split("\n"):
                path, _, text = line.partition(".py:")
                if f"{path}.py" in sources:
                    sources[f"{path}.py"] += f"{text}\n"
        return sources


def _script(name: str, parents: str, source: str) -> MigrationFile:
    return MigrationFile(
        name,
        checksum=sha256(source.encode()).hexdigest()[:16] if source else "",
        parents=[each for each in parents.split(", ") if each not in ("", "<base>")],
        effects=alembic_scripts.effects(source),
        reversible=alembic_scripts.is_reversible(source),
        source=source,
    )


if __name__ == "__main__":
    main(Alembic)
