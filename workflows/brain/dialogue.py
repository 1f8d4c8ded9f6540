"""A conversation with Claude, within a run's token budget and a bounded number of turns."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio import workflow

from activities.brain.claude.conversations import ClaudeReply, Conversations, ToolCall, Turn
from activities.brain.claude.prompting import Opening
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import A, Unacceptable
from twiceshy_core.brains.calls import Block
from twiceshy_core.runs.records import Stop
from workflows import policies
from workflows.brain.brain import BrainState
from workflows.stopping import Stopped

T = TypeVar("T")
_Tool = Callable[[ToolCall], Awaitable[str]]
_TURNS = 8
_CALLS_A_TURN = 6
_LARGEST_OPENING = 12_000  # tokens; a prompt quotes only part of each trial
_ASK_AGAIN = {
    "max_tokens": "Your reply ran past its limit and was discarded. Think less, and answer briefly.",
    "schema_enforcement_failed": "Your reply did not fit its schema and was discarded. Answer again.",
}


class Unavailable(Exception):
    """Claude gave no usable answer, so the rules brain takes over."""


class TokenBudget:
    """What may stop the next call: the budget, or a person."""

    def __init__(self, state: BrainState, checkpoint: Callable[[], None]) -> None:
        self.state = state
        self._checkpoint = checkpoint

    def check(self, expected: int) -> None:
        self._checkpoint()
        spent = self.state.spent
        limit = self.state.budget
        if spent + expected >= limit:
            why = f"It has used {spent:,} tokens, and another call would pass trials.token_budget ({limit:,})."
            raise Stopped(Stop(reason="budget", why=why))


def text(words: str) -> Block:
    return {"type": "text", "text": words}


class Dialogue:
    def __init__(self, budget: TokenBudget, opening: Opening, tool: _Tool | None = None) -> None:
        """`tool` answers the calls that come ahead of a structured answer."""
        self._budget = budget
        self._tool = tool
        self._task = opening.task
        self._next = Turn(run_id=budget.state.run_id, conversation=str(workflow.uuid4()), opening=opening)
        self._size = 0  # each call is sent all of the last one again

    async def say(self, *content: Block) -> ClaudeReply:
        """The next whole reply."""
        while self._next.number < _TURNS:
            reply = await self._call(list(content))
            if reply.stop_reason == "pause_turn" and reply.whole and not reply.calls:
                content = ()
            elif reply.whole:
                return reply
            elif reply.stop_reason in (*_ASK_AGAIN, "end_turn", "stop_sequence"):
                content = (text(_ASK_AGAIN.get(reply.stop_reason or "", "Your reply was empty. Answer again.")),)
            else:
                raise Unavailable(f"it stopped with {reply.stop_reason}")
        raise Unavailable(f"it gave no valid answer in {_TURNS} turns")

    async def structured(self, form: type[A], use: Callable[[A], T], *content: Block) -> T:
        """An answer that will not do is sent back once, with the reason."""
        try:
            return use(answers.read(form, (await self._answer(*content)).text))
        except Unacceptable as first:
            again = await self._answer(text(f"That was refused: {first}. Answer again."))
        try:
            return use(answers.read(form, again.text))
        except Unacceptable as second:
            raise Unavailable(f"its answer was refused twice: {second}") from None

    async def _answer(self, *content: Block) -> ClaudeReply:
        reply = await self.say(*content)
        while reply.calls and self._tool:
            results = [await _result(self._tool, call, index) for index, call in enumerate(reply.calls)]
            is_late = self._next.number >= _TURNS - 3
            reply = await self.say(*results, *[text("Call no more tools. Give your answer.")] * is_late)
        return reply

    async def _call(self, content: list[Block]) -> ClaudeReply:
        turn = self._next.but(content=content)
        new = len(turn.model_dump_json(exclude_defaults=True)) // 4  # about four characters a token
        self._budget.check(self._size + (min(new, _LARGEST_OPENING) if turn.opening else new))
        policy = policies.thinking(f"{self._task}, turn {turn.number + 1}")
        reply = await workflow.execute_activity_method(Conversations.ask_claude, turn, **policy)
        if reply.trouble:
            raise Unavailable(reply.trouble)
        self._next = turn.but(number=turn.number + 1, opening=None)
        self._size = reply.tokens
        self._budget.state.spent += reply.tokens
        return reply


async def _result(tool: _Tool, call: ToolCall, index: int) -> Block:
    result: Block = {"type": "tool_result", "tool_use_id": call.id}
    try:
        if index >= _CALLS_A_TURN:
            raise Unacceptable(f"Call at most {_CALLS_A_TURN} tools in a turn.")
        return result | {"content": await tool(call)}
    except Unacceptable as problem:
        return result | {"content": str(problem), "is_error": True}
