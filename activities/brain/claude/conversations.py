"""One turn with Claude. The transcript is kept in the store, and is only ever added to."""

import asyncio
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import Field
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities.brain.claude import prompting
from activities.brain.claude.errors import ClaudeError
from activities.brain.claude.prompting import Opening
from twiceshy_core.brains.calls import Block, ModelCall
from twiceshy_core.config.auth import secret
from twiceshy_core.model import Model
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from activities.brain.claude.api import ClaudeApi

ATTEMPTS = 3
_LONGEST_WAIT = 5
_LAST_RETRY = timedelta(seconds=38)  # a deployment waits meanwhile, so a silence is not sat through twice


class Turn(Model):
    run_id: str | None
    conversation: str
    number: int = 0
    opening: Opening | None = None
    content: list[Block] = Field(default=[])
    """What has happened since the last turn."""


class ToolCall(Model):
    id: str
    name: str
    input: Any


class ClaudeReply(Model):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop_reason: str | None = None
    whole: bool = False
    tokens: int = 0
    trouble: str | None = None
    """Why there is no reply."""


class Conversations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def ask_claude(self, turn: Turn) -> ClaudeReply:
        try:
            return await self.ask(turn)
        except ClaudeError as trouble:
            why = self._workspace.redact(str(trouble))[:400]
            info = activity.info()
            has_time = trouble.wait <= _LONGEST_WAIT and datetime.now(UTC) - info.scheduled_time < _LAST_RETRY
            if trouble.passes and has_time and info.attempt < ATTEMPTS:
                raise ApplicationError(why, next_retry_delay=timedelta(seconds=max(trouble.wait, 1))) from None
            if trouble.needs_mending:
                activity.logger.error("Claude cannot be used, so the rules brain is: %s", why)
            return ClaudeReply(trouble=why)

    async def ask(self, turn: Turn) -> ClaudeReply:
        """A turn that is already on record is not paid for again."""
        calls = await asyncio.to_thread(self._workspace.calls.of, turn.conversation)
        call = calls[turn.number] if turn.number < len(calls) else await self._call(turn, calls)
        blocks = call.reply if call.is_whole else []
        return ClaudeReply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=tuple(self._tool_call(block) for block in blocks if block["type"] == "tool_use"),
            stop_reason=call.stop_reason,
            whole=call.is_whole,
            tokens=call.tokens.total,
        )

    async def api(self) -> "ClaudeApi":
        settings = self._workspace.config.brain
        variable = "ANTHROPIC_API_KEY" if settings.provider == "anthropic" else settings.token_env
        if variable and not secret(variable):
            raise ClaudeError(f"{variable} is not set", needs_mending=True)
        module = await asyncio.to_thread(import_module, "activities.brain.claude.api")  # slow, and often not needed
        api: ClaudeApi = module.ClaudeApi(settings, secret(variable) or None)
        return api

    async def _call(self, turn: Turn, earlier: list[ModelCall]) -> ModelCall:
        api = await self.api()
        if turn.opening:
            setup, sent = await asyncio.to_thread(self._open, turn.opening)
        else:
            setup = earlier[0].setup or {}
            sent = turn.content
        reply, stop_reason, tokens = await api.create(setup, _transcript(earlier, sent))
        call = ModelCall(
            conversation=turn.conversation,
            turn=turn.number,
            run_id=turn.run_id,
            setup=setup if turn.opening else None,
            sent=sent,
            reply=reply,
            stop_reason=stop_reason,
            tokens=tokens,
            cost=tokens.cost(setup["model"]),
        )
        await asyncio.to_thread(self._workspace.calls.save, call)
        return call

    def _open(self, opening: Opening) -> tuple[dict[str, Any], list[Block]]:
        workspace = self._workspace
        notes = None
        if situation := opening.situation:
            lessons = workspace.lessons.recall(situation.ticket.playbook, situation.run_id)
            notes = workspace.memory.notes(situation.but(lessons=lessons))
        return prompting.setup(opening, workspace.config.brain.model), prompting.first_message(opening, notes)

    def _tool_call(self, block: Block) -> ToolCall:
        given = block["input"]
        if isinstance(given, dict):  # a reason for handing over is shown to people
            given = {
                key: self._workspace.redact(each) if isinstance(each, str) else each for key, each in given.items()
            }
        return ToolCall(id=block["id"], name=block["name"], input=given)


def _transcript(earlier: list[ModelCall], sent: list[Block]) -> list[dict[str, Any]]:
    messages = []
    for call in earlier:
        messages += [{"role": "user", "content": call.sent}] if call.sent else []
        messages += [{"role": "assistant", "content": call.reply}] if call.is_whole else []
    return messages + ([{"role": "user", "content": sent}] if sent else [])
