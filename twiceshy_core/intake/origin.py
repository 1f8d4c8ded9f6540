"""Where a ticket came from, and so where its outcome goes."""

from typing import Literal

from pydantic import AwareDatetime

from twiceshy_core.model import Model


class Origin(Model):
    """It holds no address: calls go only to the one in the config."""

    tracker: Literal["github", "jira"]
    repository: str = ""
    key: str
    """An issue's number or key, or a deployment's id."""
    is_deployment: bool = False
    as_of: AwareDatetime | None = None
    """When the issue read as the ticket does, by the tracker's clock."""
    author: str = ""
    """Who opened the issue. Someone else may have made it a ticket."""

    @property
    def name(self) -> str:
        """The id of a ticket that gives none."""
        separator = "/deployments/" if self.is_deployment else "#" if self.repository else ""
        return f"{self.repository}{separator}{self.key}"[-100:].lstrip("./-")

    def is_of(self, other: "Origin | None") -> bool:
        """Whether both are the same issue or deployment."""
        return other is not None and self.but(as_of=other.as_of, author=other.author) == other

    def follows(self, other: "Origin | None") -> bool:
        return bool(other and other.as_of and self.as_of and self.as_of > other.as_of)
