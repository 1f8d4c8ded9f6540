"""The places that a playbook deploys to."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from twiceshy_core.config.fields import ANY_CASE, Duration, Identifier, Name, Section, Text, Url
from twiceshy_core.config.presets.copies import PostgresCopy, SQLiteCopy, expanded
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.config.targets import TARGET, Targets, TargetSettings, Waves, in_waves
from twiceshy_core.model import InputError, named

DEFAULT_QUEUE = "twiceshy"


class Environment(Section):
    url: Url | None = None
    """The service's address. It is `{url}`, and the base of a smoke check's path."""
    vars: dict[Identifier, Text] = Field(default={})
    """More placeholders."""
    lock: Name | None = None
    """Environments with the same lock take turns. By default each has its own."""
    task_queue: Name = DEFAULT_QUEUE
    """Only workers that were started with this `--task-queue` run its commands."""
    protected: bool = False
    """It takes only what passed in `after`, by the same plan, in one trial, once a person has approved."""
    after: Name | None = None
    """With `protected`: the environment in which a revision must have passed."""
    soak: Duration = timedelta()
    """With `protected`: how long ago it must have passed."""
    override: tuple[Annotated[Literal["owner", "editor"], ANY_CASE], ...] = ()
    """With `protected`: the roles that may do without a second person in an emergency."""
    rehearsal: Rehearsal | None = None
    """A copy on which each plan must pass first."""

    @field_validator("rehearsal", mode="before", json_schema_input_type=Rehearsal | PostgresCopy | SQLiteCopy | None)
    @classmethod
    def _expand_preset(cls, rehearsal: object, info: ValidationInfo) -> object:
        return expanded(rehearsal, info.data.get("vars", {}))

    targets: Targets = Field(default={})
    """Hosts that `deploy`, and each step with `each_target`, runs on one by one."""
    waves: Waves = ("1", "100%")
    """How many of the targets have the release after each wave."""

    def of_target(self, name: str) -> "Environment":
        """The target, as if it were the whole environment."""
        target = self.targets.get(name) or TargetSettings()
        return Environment.model_construct(url=target.url or self.url, vars={TARGET: name} | self.vars | target.vars)

    def in_waves(self, without: Sequence[str] = (), also: Sequence[str] = ()) -> list[tuple[str, ...]]:
        """`also` are kept even if they are in `without`, or no longer in the config."""
        names = dict.fromkeys((*(name for name in self.targets if name not in without), *also))
        return in_waves(list(names), self.waves)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not self.targets and self.waves != type(self).model_fields["waves"].default:
            raise ValueError("`waves` needs `targets`")
        if self.protected and not self.after:
            raise ValueError("a protected environment needs `after`: the one in which a revision must have passed")
        if not self.protected and (self.after or self.soak):
            raise ValueError("`after` and `soak` need `protected: true`")
        if not self.protected and self.override:
            raise ValueError("`override` needs `protected: true`")
        return self


def _in_order(environments: dict[str, Environment]) -> dict[str, Environment]:
    """Spell each `after` as it is declared, and refuse a chain that no revision could enter."""
    try:
        spelt = {
            name: each.but(after=named("environment", each.after, environments)) if each.after else each
            for name, each in environments.items()
        }
    except InputError as error:
        raise ValueError(f"after: {error}") from None
    for name in spelt:
        chain = [name]
        while earlier := spelt[chain[-1]].after:
            if earlier in chain:
                raise ValueError(f"after: {' after '.join([*chain, earlier])} is a circle")
            chain.append(earlier)
    return spelt


Environments = Annotated[dict[Name, Environment], Field(min_length=1), AfterValidator(_in_order)]
