"""Claude plans: a loop of model calls and read-only tools, which ends in `submit_plan` or `hand_over`."""

from temporalio import workflow

from activities.brain.claude.conversations import ToolCall
from activities.brain.claude.lookups import Lookups, Search
from activities.brain.claude.prompting import Opening, data
from activities.commands.context import Logs, Observer, Questions
from activities.flags import FlagService, WantedFlags
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import ClaudeAnswer, Unacceptable
from twiceshy_core.brains.calls import Block
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.model import Model, unknown
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Stop
from twiceshy_core.runs.target import Target
from workflows import policies
from workflows.brain import checks
from workflows.brain.dialogue import Dialogue, TokenBudget, Unavailable, text
from workflows.brain.refine import refine
from workflows.stopping import Stopped

_MISTAKES = 3
_CALLS_A_TURN = 6


class Actor:
    def __init__(self, budget: TokenBudget, situation: Situation, baseline: ProposedPlan) -> None:
        self._budget = budget
        self._situation = situation
        self._baseline = baseline
        self._target = Target(situation.ticket, situation.playbook)
        self._scripts = {script.name: script for trial in situation.trials for script in trial.plan.scripts}
        self._drafted = False
        self._mistakes = 0

    async def plan(self) -> Plan:
        failed = any(trial.plan == self._baseline.plan for trial in self._situation.trials)
        request = f"The runbook with the binding lessons applied is: {self._baseline.plan}. "
        request += "That plan has already failed in this run. Choose another." if failed else "Choose the plan."
        opening = Opening(task="plan", playbook=self._situation.playbook, situation=self._situation, request=request)
        dialogue = Dialogue(self._budget, opening)
        results: list[Block] = []
        while True:
            reply = await dialogue.say(*results)
            results = []
            if not reply.calls:
                results.append(text(self._mistake("End by calling `submit_plan` or `hand_over`.")))
            for index, call in enumerate(sorted(reply.calls, key=lambda call: call.name != "hand_over")):
                result = {"type": "tool_result", "tool_use_id": call.id}
                try:
                    if isinstance(found := await self._use(call, index), Plan):
                        return found
                    results.append(result | {"content": found})
                except Unacceptable as problem:
                    results.append(result | {"content": self._mistake(str(problem)), "is_error": True})

    def _mistake(self, problem: str) -> str:
        self._mistakes += 1
        if self._mistakes > _MISTAKES:
            raise Unavailable(f"it made {self._mistakes} mistakes in one plan, the last being: {problem[:300]}")
        return problem

    async def _use(self, call: ToolCall, index: int) -> Plan | str:
        tools = answers.tools_for(self._situation.playbook)
        if call.name not in tools:
            raise Unacceptable(unknown("tool", call.name, tools))
        if index >= _CALLS_A_TURN:
            raise Unacceptable(f"Call at most {_CALLS_A_TURN} tools in a turn.")
        match asked := answers.read(tools[call.name], call.input):
            case answers.SubmitPlan():
                plan = asked.plan(self._situation.playbook, self._scripts)
                return checks.claudes_plan(plan, self._situation, self._baseline)
            case answers.HandOver():
                raise Stopped(Stop(reason="no_fix", why=f"Claude says: {asked.reason[:600]}"))
            case answers.RequestScript():
                return await self._draft(asked)
            case _:
                found = await self._read(asked)
                return (
                    data(call.name, found.model_dump(mode="json", exclude={"argv"}))
                    if found
                    else "There is nothing to read."
                )

    async def _read(self, asked: ClaudeAnswer) -> Model | None:
        target = self._target
        run = workflow.execute_activity_method
        policy = policies.brief("for Claude")
        match asked:
            case answers.ReadTicket():
                return await run(Lookups.read_ticket, target.ticket, **policies.QUICK)
            case answers.SearchEpisodes():
                search = Search(playbook=target.ticket.playbook, query=asked.query[:1000])
                return await run(Lookups.search_episodes, search, **policies.QUICK)
            case answers.ReadState():
                return await run(Observer.fetch_context, Questions.about(target), **policy)
            case answers.ReadFlags() if target.ticket.flags:
                return await run(FlagService.read_flags, WantedFlags.of(target, target.ticket.flags), **policy)
            case answers.ReadLogs() if target.playbook.logs:
                return await run(Observer.read_logs, Logs(argv=target.argv(target.playbook.logs)), **policy)
        return None

    async def _draft(self, asked: answers.RequestScript) -> str:
        asked.check(self._situation.playbook)
        if self._drafted:
            raise Unacceptable("Only one script is drafted for a plan.")
        self._drafted = True
        script = await refine(self._budget, self._situation, asked)
        self._scripts[asked.name] = script
        return f"The step {script.name} passed its test, and you may use it.\n{data('script', script.text)}"
