"""The config's `brain` section."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from twiceshy_core.config.fields import ANY_CASE, Identifier, Section, Url, shaped

BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK"
_Region = Annotated[str, ANY_CASE, shaped(r"[a-z][a-z0-9-]{1,40}", "write a region, such as us-east-1 or global")]


class BrainSettings(Section):
    kind: Annotated[Literal["auto", "claude", "rules"], ANY_CASE] = "auto"
    """`auto` is `claude` with a cloud `provider` or where the worker has ANTHROPIC_API_KEY, and otherwise `rules`."""
    model: str = "claude-sonnet-5-6"
    base_url: Url | None = None
    reuse_plans: bool = True
    """Have Claude plan only when there is something to decide. If false, it makes every plan."""
    provider: Annotated[Literal["anthropic", "bedrock", "vertex"], ANY_CASE] = "anthropic"
    """Who serves Claude. Each cloud needs the extra of its name."""
    region: _Region | None = None
    project: Annotated[str, shaped(r"[\w.:-]{1,100}", "write the project's id")] | None = None
    """The Google Cloud project, for Vertex."""
    token_env: Identifier | None = None
    """The variable that holds a Bedrock API key or a Google access token. By default, the cloud's own sign-in."""

    @model_validator(mode="after")
    def _fits_its_provider(self) -> Self:
        if self.provider == "anthropic" and (self.region or self.project or self.token_env):
            raise ValueError("`region`, `project` and `token_env` need `provider: bedrock` or `provider: vertex`")
        if self.provider != "anthropic" and not self.region:
            raise ValueError(f"`provider: {self.provider}` needs a `region`")
        if (self.provider == "vertex") != bool(self.project):
            raise ValueError("`provider: vertex` and `project` need each other")
        if self.provider == "bedrock" and self.model.startswith("claude"):
            raise ValueError(
                f"Bedrock has its own ids for models; give a `model` such as global.anthropic.{self.model}"
            )
        return self
