"""Unleash, by its Admin API. A flag is on when it is enabled in the environment, whatever its strategies then do."""

from urllib.parse import quote

from activities.flags.provider import Absence, FlagError
from activities.flags.web import WebProvider
from twiceshy_core.model import Model, unknown


class _Environment(Model):
    name: str
    enabled: bool


class _Feature(Model):
    environments: tuple[_Environment, ...]
    archived: bool = False


class Unleash(WebProvider):
    async def read(self, key: str) -> bool | Absence:
        with self.asking():
            response = await self.ask("GET", self._url("features", key))
            if response.status_code == 404:
                return await self._why_absent(key)
            feature = _Feature.model_validate(response.raise_for_status().json())
        enabled = {each.name: each.enabled for each in feature.environments}
        if self.flags.environment not in enabled:
            problem = unknown("environment", self.flags.environment, enabled)
            raise FlagError(f"Unleash does not match flags.environment: {problem}")
        return "archived" if feature.archived else enabled[self.flags.environment]

    async def set(self, key: str, enabled: bool) -> None:
        url = self._url("features", key, "environments", self.flags.environment, "on" if enabled else "off")
        with self.asking():
            (await self.ask("POST", url)).raise_for_status()

    async def _why_absent(self, key: str) -> Absence:
        """The same 404 stands for a wrong URL, a wrong project, an archived flag and a missing one."""
        response = await self.ask("GET", self._url("features", key, "environments", self.flags.environment))
        if response.status_code != 404:  # an archived flag keeps its environments
            response.raise_for_status()
            return "archived"
        (await self.ask("GET", self._url("overview"))).raise_for_status()
        return "missing"

    def _url(self, *path: str) -> str:
        base = self.flags.url.rstrip("/").removesuffix("/api")  # as Unleash's SDKs are given it
        return "/".join([base, "api/admin/projects", *(quote(part, safe="") for part in (self.flags.project, *path))])
