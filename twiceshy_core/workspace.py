"""One config file and the state that belongs to it."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from twiceshy_core.config import settings
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.settings import Config
from twiceshy_core.learning.memory.recall import Memory
from twiceshy_core.model import InputError
from twiceshy_core.review.guides import layered
from twiceshy_core.review.proposals import Proposal, ProposalNow
from twiceshy_core.review.settings import ReviewSettings
from twiceshy_core.store.calls import Calls
from twiceshy_core.store.database import Database
from twiceshy_core.store.guides import Guides
from twiceshy_core.store.known import Known
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.posts import Posts
from twiceshy_core.store.proposals import Proposals
from twiceshy_core.store.reviews import ReviewLog
from twiceshy_core.store.runs import Runs
from twiceshy_core.text.redaction import Redactor


def home_of(config_path: Path) -> Path:
    return Path(os.environ.get("TWICESHY_HOME") or config_path.parent / ".twiceshy").absolute()


class Workspace:
    def __init__(self, config_path: Path, home: Path | None = None, *, loaded: Config | None = None) -> None:
        if not config_path.exists():
            raise InputError(
                f"{config_path}: no such file; write one with `twiceshy init`, pass --config, or set TWICESHY_SERVER"
            )
        self.config = loaded or settings.load(config_path)
        self.config_path = config_path.absolute()
        self.folder = self.config_path.parent
        self.home = home.absolute() if home else home_of(config_path)
        self.database = database = Database(self.home / "store.db", os.environ.get("TWICESHY_STORE_URL", "").strip())
        self.runs = Runs(database)
        self.lessons = Lessons(database)
        self.known = Known(database)
        self.posts = Posts(database)
        self.calls = Calls(database)
        self.memory = Memory(database, self.config)
        self._withheld = self.config.own_secrets
        self.reviews = ReviewLog(database)
        self.proposals = Proposals(database)
        self.guides = Guides(database)

    def adopt(self, config: Config) -> None:
        """Go on with an edited config. What was a secret stays one, since its variable is still set."""
        self.guard_secrets_of(config)
        self.memory.adopt(config)
        self.config = config

    def guard_secrets_of(self, config: Config) -> None:
        self.redact.learn(os.environ, config.secrets)
        self._withheld |= config.own_secrets

    def playbook(self, name: str, written: Config | None = None) -> Playbook:
        """As a new run gets it: with the applied instructions. Guides' rules reach it as lessons do."""
        return layered((written or self.config).playbooks[name], self.guides.of(name) if self.database.exists else [])

    def playbooks_now(self) -> dict[str, Playbook]:
        """Each as a new run gets it."""
        guides = self.guides.in_force() if self.database.exists else []
        return {
            name: layered(playbook, [guide for guide in guides if name in guide.playbooks])
            for name, playbook in self.config.playbooks.items()
        }

    def proposals_now(self, found: Sequence[Proposal]) -> list[ProposalNow]:
        return self.proposals.now(found, self.playbooks_now())

    def review_settings(self) -> ReviewSettings:
        return self.config.review.under({name: each.value for name, each in self.reviews.adjustments().items()})

    @cached_property
    def redact(self) -> Redactor:
        return Redactor.of(os.environ, self.config.secrets)

    @property
    def command_environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if name not in self._withheld}

    @property
    def anthropic_key(self) -> str | None:
        return os.environ.get("ANTHROPIC_API_KEY", "").strip() or None

    @property
    def brain(self) -> Literal["claude", "rules"]:
        chosen = self.config.brain
        has_claude = self.anthropic_key or chosen.provider != "anthropic"
        return chosen.kind if chosen.kind != "auto" else "claude" if has_claude else "rules"

    @property
    def slack_token(self) -> str | None:
        return (os.environ.get(self.config.slack.token_env, "").strip() or None) if self.config.slack else None

    @property
    def slack_owners(self) -> dict[str, str]:
        """Member ids by user name."""
        users = self.config.users if self.config.slack else {}
        return {name: user.slack.strip().upper() for name, user in users.items() if user.role == "owner" and user.slack}
