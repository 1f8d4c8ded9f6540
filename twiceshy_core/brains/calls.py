"""One call to the model: what was sent, what came back and what it cost."""

from typing import Any

from twiceshy_core.model import Model

Block = dict[str, Any]
# Dollars for a million tokens, in and out. A model that is not listed has no recorded cost.
_PRICES = {"claude-sonnet-5-6": (2, 10), "claude-opus-5-6": (4, 20), "claude-fable-5-2": (8, 40)}
_CACHE_WRITE = 1.25
_CACHE_READ = 0.1


class Tokens(Model):
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cache_write + self.cache_read + self.output

    def cost(self, model: str) -> float | None:
        if model not in _PRICES:
            return None
        billed_in = self.input + self.cache_write * _CACHE_WRITE + self.cache_read * _CACHE_READ
        return (billed_in * _PRICES[model][0] + self.output * _PRICES[model][1]) / 1_000_000


class ModelCall(Model):
    conversation: str
    turn: int
    run_id: str | None
    setup: dict[str, Any] | None = None
    """On the first turn: the model, system prompt, tools and format, which may never change afterwards."""
    sent: list[Block]
    reply: list[Block]
    stop_reason: str | None
    tokens: Tokens
    cost: float | None

    @property
    def is_whole(self) -> bool:
        """A reply that is not stays out of the transcript, and none of its tool calls is run."""
        if self.stop_reason == "pause_turn":
            return bool(self.reply)
        answers = any(block["type"] in ("text", "tool_use") for block in self.reply)
        return answers and self.stop_reason in ("end_turn", "stop_sequence", "tool_use")


class Usage(Model):
    calls: int = 0
    tokens: int = 0
    cost: float | None = None
