"""Where a ticket came from, and so where its outcome goes."""

from typing import Literal

from twiceshy_core.model import Model


class Origin(Model):
    """It holds no address: calls go only to the one in the config."""

    tracker: Literal["github", "jira"]
    repository: str = ""
    key: str
    """An issue's number or key, or a deployment's id."""
    is_deployment: bool = False

    @property
    def name(self) -> str:
        """The id of a ticket that gives none."""
        separator = "/deployments/" if self.is_deployment else "#" if self.repository else ""
        return f"{self.repository}{separator}{self.key}"[-100:].lstrip("./-")
