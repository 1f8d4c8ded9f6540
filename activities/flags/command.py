"""The team's own commands."""

from activities.commands import process
from activities.flags.provider import SECONDS, Absence, FlagError, Provider, WantedFlags
from twiceshy_core.workspace import Workspace

_WORDS: dict[str, bool | Absence] = {"on": True, "true": True, "off": False, "false": False}
_WORDS |= {"missing": "missing", "archived": "archived"}


class Commands(Provider):
    def __init__(self, flags: WantedFlags, workspace: Workspace) -> None:
        super().__init__(flags)
        self._workspace = workspace

    async def read(self, key: str) -> bool | Absence:
        ended = await self._run("read", key)
        if (word := ended.stdout.removeprefix("\ufeff").strip().lower()) not in _WORDS:
            raise FlagError(f"flags.read printed none of on, off, missing and archived for {key}", ended.output)
        return _WORDS[word]

    async def set(self, key: str, enabled: bool) -> None:
        await self._run("enable" if enabled else "disable", key)

    async def _run(self, name: str, key: str) -> process.Exit:
        argv = self.flags.commands[key][name]
        workspace = self._workspace
        ended = await process.run(argv, workspace.folder, workspace.command_environment, SECONDS)
        if ended.code == 0:
            return ended
        how = f"did not finish within {SECONDS}s" if ended.code is None else f"exited with code {ended.code}"
        # A change that failed is a step's failure like any other, and is not repeated within the trial.
        raise FlagError(f"flags.{name} {how} for {key}", ended.output, ended.code, refused=name != "read")
