"""`twiceshy.yaml`."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from twiceshy_core.config import documents
from twiceshy_core.config.auth import secret
from twiceshy_core.config.brain import BEDROCK_KEY, BrainSettings
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.fields import Duration, Name, Section, Url
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.slack import SlackSettings
from twiceshy_core.config.users import Users, token_problems
from twiceshy_core.intake.settings import Intake
from twiceshy_core.model import InputError
from twiceshy_core.review.settings import ReviewSettings
from twiceshy_core.text.redaction import holds_credential

_ALWAYS_SECRET = frozenset(
    {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "SLACK_BOT_TOKEN", "GITHUB_WEBHOOK_SECRET"}
    | {"TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TWICESHY_STORE_URL", "TWICESHY_PAYLOAD_KEY"}
)


class MemorySettings(Section):
    recall: int = Field(default=8, ge=0, le=20)
    """How many lessons are retrieved for a prompt."""
    embeddings: bool = False
    """Retrieve by meaning as well as by words. Needs the `embeddings` extra."""
    scratchpad_lessons: int = Field(default=4, ge=1, le=10)
    """Past this count, a run's older lessons are summarised."""
    scratchpad_tokens: int = Field(default=600, ge=150, le=3000)
    """Likewise, past this size."""


class Backoff(Section):
    first: Duration = timedelta(seconds=10)
    factor: float = Field(default=2, ge=1, le=100)
    max: Duration = timedelta(minutes=5)

    def after(self, failures: int) -> timedelta:
        seconds = self.first.total_seconds() * self.factor ** (failures - 1)
        return timedelta(seconds=min(seconds, self.max.total_seconds()))


class Trials(Section):
    max: int = Field(default=4, ge=1, le=20)
    """Trials before a person is asked."""
    backoff: Backoff = Backoff()
    token_budget: int = Field(default=150_000, ge=0)
    """Model tokens for one run. The rules brain uses none."""


class Config(Section):
    version: int = Field(default=1, ge=1, le=1)
    brain: BrainSettings = BrainSettings()
    memory: MemorySettings = MemorySettings()
    trials: Trials = Trials()
    slack: SlackSettings | None = None
    intake: Intake = Intake()
    review: ReviewSettings = ReviewSettings()
    users: Users = Field(default={})
    public_url: Url | None = None
    """Where people reach `twiceshy serve`, for links."""
    temporal_ui: Url | None = None
    """Where people reach your own Temporal server's UI, for links. The embedded server needs none."""
    keep_output_days: int = Field(default=30, ge=1, le=36_500)
    """How long a run's output, and the records of its commands, are kept once it has ended."""
    playbooks: dict[Name, Playbook] = Field(min_length=1)

    @property
    def own_secrets(self) -> frozenset[str]:
        """Names of the variables that hold twiceshy's own tokens, which no command inherits."""
        bedrock = [BEDROCK_KEY] if self.brain.provider == "bedrock" else []  # otherwise it may be a command's own
        return _ALWAYS_SECRET.union(bedrock, _variables(self.model_dump(exclude={"playbooks"})))

    @property
    def secrets(self) -> frozenset[str]:
        """Those, and the ones that playbooks name."""
        return self.own_secrets.union([BEDROCK_KEY], _variables(self.model_dump(include={"playbooks"})))

    def secret_problems(self) -> Iterator[str]:
        """What will not work in this process for want of one of twiceshy's own secrets."""
        yield from token_problems(self.users)
        yield from self.intake.problems()
        slack = self.slack
        smtp = self.review.smtp
        if slack and slack.has_buttons:
            for variable in filter(None, (slack.token_env, slack.app_token_env, slack.signing_secret_env)):
                if not secret(variable):
                    yield f"Slack's buttons will not work, because {variable} is not set."
        if smtp and smtp.username and not secret(smtp.password_env):
            yield f"{smtp.password_env} is not set, so no review's report is e-mailed."

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for names in (list(self.playbooks), *(list(each.environments) for each in self.playbooks.values())):
            folded = [name.casefold() for name in names]
            if twice := [name for name in names if folded.count(name.casefold()) > 1]:
                raise ValueError(f"{' and '.join(twice)} differ only in letter case, which tickets ignore")
        return self


def _variables(section: object) -> Iterator[str]:
    """A field named `*_env` names the variable that holds a secret."""
    if isinstance(section, dict):
        for key, value in section.items():
            if key.endswith("_env") and isinstance(value, str):
                yield value
            elif key != "vars":
                yield from _variables(value)
    elif isinstance(section, list | tuple):
        for value in section:
            yield from _variables(value)


def load(path: Path) -> Config:
    config = documents.read(path, Config)
    # A run copies its playbook into Temporal's history, where a secret would be readable for good.
    for name, playbook in config.playbooks.items():
        settings = [
            (f"environments.{key}", (e.url or "", *e.vars.values())) for key, e in playbook.environments.items()
        ]
        copies = {key: e.rehearsal for key, e in playbook.environments.items() if e.rehearsal}
        settings += [
            (f"environments.{key}.rehearsal", (r.url or "", *r.vars.values(), *r.create, *r.destroy, *(r.verify or ())))
            for key, r in copies.items()
        ]
        abouts = [playbook.about, *(step.about for step in playbook.commands.values())]
        abouts += [param.about for param in playbook.params.values()]
        abouts += [each.about for named in (playbook.prechecks, playbook.probes) for each in named.values()]
        settings += [("instructions", (playbook.instructions,)), ("about", tuple(abouts))]
        for place, words in (*playbook.templates(), *settings):
            if holds_credential(" ".join(words)):
                raise InputError(
                    f"{path}: playbooks.{name}.{place}: holds a password or token; "
                    "have the command read it from an environment variable"
                )
        for key in copies:
            if fault := Copy(name, playbook, key).fault():
                raise InputError(f"{path}: playbooks.{name}.environments.{key}.rehearsal: {fault}")
    return config
