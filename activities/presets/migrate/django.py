"""`use: django`. A version is each app's last migration, as in `auth.0012 shop.0003`, or `zero`."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from activities.presets.migration_options import MigrationOptions, in_python
from activities.presets.migrator import DatabaseSurvey, MigrationFile, Migrator
from activities.presets.tool import Failed, Tool, main
from activities.presets.watching import INSIDE, OUTLOOK
from twiceshy_core.config.presets.clues import Service, Tooling
from twiceshy_core.config.presets.effects import Effect, of_sql
from twiceshy_core.config.presets.repository import Repository


class Options(MigrationOptions):
    use: Literal["django"]

    usual_tool = ("python3", "manage.py")
    upgrade = "migrate"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        if not (found := repository.search(r"(django)", "manage.py")):
            return None
        tooling = Tooling(found.source, {"use": "django"}, rank=10)
        return in_python(repository.root, found.source.parent, ["python", "manage.py"], tooling)


class Django(Migrator):
    def _version(self, tool: Tool) -> str:
        return str(_ask(tool, "version()"))

    def _survey(self, tool: Tool) -> DatabaseSurvey:
        answer = _ask(tool, "survey()")
        pending = [MigrationFile(**each | {"effects": _effects(each["effects"])}) for each in answer["pending"]]
        applied = [MigrationFile(**each) for each in answer["applied"]]
        return DatabaseSurvey(**answer | {"pending": pending, "applied": applied})

    def _sources(self, tool: Tool, names: Sequence[str]) -> dict[str, str]:
        return dict(_ask(tool, f"sources({list(names)!r})"))

    def _upgrade(self, tool: Tool) -> None:
        tool.show("migrate", "--noinput", "--no-color")

    def _downgrade(self, tool: Tool, version: str) -> None:
        print(*_ask(tool, f"downgrade({version!r})"), sep="\n")


def _ask(tool: Tool, question: str) -> Any:
    """Settings and apps print what they like, so the answer has a mark."""
    scripts = [INSIDE.with_name(f"django_{name}.py").read_text() for name in ("operations", "shell")]
    script = "import json\nscope = {}\n" + "".join(f"exec({each!r}, scope)\n" for each in scripts)
    script += f"print('\\ntwiceshy:', json.dumps(eval({question!r}, scope)))"
    if OUTLOOK in (tool.environment or {}):
        script += f"\nexec({(INSIDE / 'twiceshy_outlook.py').read_text()!r} + 'tell_of_django()', {{}})"
    said = tool.ask("shell", "--command", script)
    if not (answer := re.search(r"(?m)^twiceshy: (.*)", said)):
        raise Failed(f"error: `shell --command` gave no answer\n{said}")
    return json.loads(answer[1])


def _effects(found: list[dict[str, Any]]) -> list[Effect]:
    return [effect for each in found for effect in (of_sql(each["sql"]) if "sql" in each else [Effect(**each)])]


if __name__ == "__main__":
    main(Django)
