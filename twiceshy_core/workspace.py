"""One config file and the state that belongs to it."""

import os
from functools import cached_property
from pathlib import Path
from typing import Literal

from twiceshy_core import config
from twiceshy_core.memory.recall import Memory
from twiceshy_core.model import InputError
from twiceshy_core.playbook import Playbook
from twiceshy_core.redaction import Redactor
from twiceshy_core.store.calls import Calls
from twiceshy_core.store.database import Database
from twiceshy_core.store.guides import Guides
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.posts import Posts
from twiceshy_core.store.proposals import Proposals
from twiceshy_core.store.reviews import ReviewLog
from twiceshy_core.store.runs import Runs


class Workspace:
    def __init__(self, config_path: Path, home: Path | None = None) -> None:
        if not config_path.exists():
            raise InputError(f"{config_path}: no such file; write one with `twiceshy init`, or pass --config")
        self.config = config.load(config_path)
        self.config_path = config_path.absolute()
        self.folder = self.config_path.parent
        self.home = (home or Path(os.environ.get("TWICESHY_HOME") or self.folder / ".twiceshy")).absolute()
        self.database = database = Database(self.home / "store.db", os.environ.get("TWICESHY_STORE_URL", "").strip())
        self.runs, self.lessons, self.posts = Runs(database), Lessons(database), Posts(database)
        self.calls, self.memory = Calls(database), Memory(database, self.config)
        self.reviews, self.proposals, self.guides = ReviewLog(database), Proposals(database), Guides(database)

    def playbook(self, name: str) -> Playbook:
        """As a new run gets it."""
        return self.config.playbooks[name]

    @cached_property
    def redact(self) -> Redactor:
        return Redactor.of(os.environ, self.config.secrets)

    @property
    def command_environment(self) -> dict[str, str]:
        withheld = self.config.own_secrets
        return {name: value for name, value in os.environ.items() if name not in withheld}

    @property
    def anthropic_key(self) -> str | None:
        return os.environ.get("ANTHROPIC_API_KEY", "").strip() or None

    @property
    def brain(self) -> Literal["claude", "rules"]:
        kind = self.config.brain.kind
        return kind if kind != "auto" else "claude" if self.anthropic_key else "rules"

    @property
    def slack_token(self) -> str | None:
        return (os.environ.get(self.config.slack.token_env, "").strip() or None) if self.config.slack else None
