"""The commands of a migration preset, whichever tool it drives."""

from abc import ABC, abstractmethod

from activities.presets.release import opened
from activities.presets.tool import Failed, Tool, Unfinished
from twiceshy_core.presets.calls import HALF_APPLIED, Call


class Migrator(ABC):
    def __init__(self, call: Call) -> None:
        self._call = call

    def current(self) -> str:
        with opened(self._call) as tool:
            return self._version(tool)

    def kind(self) -> str:
        with opened(self._call) as tool:
            pending = self._pending(tool)
            return "none" if not pending else "additive" if self._only_adds(tool) else "destructive"

    def logs(self) -> str:
        with opened(self._call) as tool:
            return f"Migrations not applied: {', '.join(self._pending(tool)) or 'none'}"

    def upgrade(self) -> str:
        with opened(self._call) as tool:
            if not self._pending(tool):
                return "No migration is pending."
            try:
                self._upgrade(tool)
            except Unfinished as failure:
                if name := self._half_applied(tool, failure):
                    raise Failed(f"{name} {HALF_APPLIED}: it ran outside a transaction. Check the schema.") from None
                raise
        with opened(self._call) as tool:  # afresh: an SQLite file in a temporary copy or a container is gone by now
            if left := self._pending(tool):
                raise Failed(
                    f"error: {left[0]} is still pending. Is the database inside a temporary copy or container?"
                )
        return ""

    def downgrade(self) -> None:
        with opened(self._call) as tool:
            self._downgrade(tool, self._call["to"])

    @abstractmethod
    def _version(self, tool: Tool) -> str: ...

    @abstractmethod
    def _pending(self, tool: Tool) -> list[str]:
        """Their names, in order. Fails if there are several heads. The methods below speak of the last answer."""

    @abstractmethod
    def _only_adds(self, tool: Tool) -> bool: ...

    @abstractmethod
    def _upgrade(self, tool: Tool) -> None: ...

    @abstractmethod
    def _half_applied(self, tool: Tool, failure: Unfinished) -> str | None:
        """The migration that failed, if some of its work may have stayed."""

    @abstractmethod
    def _downgrade(self, tool: Tool, version: str) -> None: ...
