"""`use: django`. A version is each app's last migration, as in `auth.0012 shop.0003`, or `zero`."""

import json
import re
from pathlib import Path
from typing import Any

from activities.presets.migrator import Migrator
from activities.presets.tool import Failed, Tool, Unfinished, main


class Django(Migrator):
    _plan: dict[str, dict[str, bool]]

    def _version(self, tool: Tool) -> str:
        return str(_ask(tool, "version()"))

    def _pending(self, tool: Tool) -> list[str]:
        self._plan = _ask(tool, "pending()")
        return list(self._plan)

    def _only_adds(self, tool: Tool) -> bool:
        return all(each["adds"] for each in self._plan.values())

    def _upgrade(self, tool: Tool) -> None:
        tool.show("migrate", "--noinput", "--no-color")

    def _half_applied(self, tool: Tool, failure: Unfinished) -> str | None:
        # A migration that is stopped has not ended its line, so the one at fault is the first that did not say OK.
        if "Running migrations:" not in failure.output:
            return None
        passed = re.findall(r"(?s)Applying (\S+)\.\.\.(?:(?!Applying ).)*? OK\b", failure.output)
        name = next((name for name in self._plan if name not in passed), None)
        return name if name and not self._plan[name]["atomic"] else None

    def _downgrade(self, tool: Tool, version: str) -> None:
        print(*_ask(tool, f"downgrade({version!r})"), sep="\n")


def _ask(tool: Tool, question: str) -> Any:
    """Settings and apps print what they like, so the answer has a mark."""
    script = Path(__file__).with_name("django_shell.py").read_text()
    said = tool.ask("shell", "--command", f"{script}\nprint('\\ntwiceshy:', json.dumps({question}))")
    if not (answer := re.search(r"(?m)^twiceshy: (.*)", said)):
        raise Failed(f"error: `shell --command` gave no answer\n{said}")
    return json.loads(answer[1])


if __name__ == "__main__":
    main(Django)
