"""Claude's tools while it reflects. All of them only read."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.brain.claude.conversations import ToolCall
from activities.brain.claude.lookups import Lookups, Search
from activities.brain.claude.prompting import data
from activities.brain.claude.releases import Release, Releases
from activities.checks.investigator import Investigator, Probes
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import Unacceptable
from twiceshy_core.brains.situation import Situation
from twiceshy_core.model import unknown
from twiceshy_core.runs.target import Target
from workflows import policies


async def use_tool(situation: Situation, call: ToolCall) -> str:
    tools = answers.reflection_tools(situation.playbook)
    if call.name not in tools:
        raise Unacceptable(unknown("tool", call.name, tools))
    run = workflow.execute_activity_method
    try:
        match asked := answers.read(tools[call.name], call.input):
            case answers.RunProbe():
                return await _run_probe(situation, asked.name)
            case answers.SearchEpisodes():
                search = Search(playbook=situation.ticket.playbook, query=asked.query[:1000])
                found = await run(Lookups.search_episodes, search, **policies.OPTIONAL)
            case answers.ReadMigrations():
                found = await run(Releases.read_migrations, Release.of(situation), **policies.ONCE)
            case _:
                found = await run(Releases.read_commits, Release.of(situation), **policies.ONCE)
    except ActivityError:
        raise Unacceptable("That could not be read.") from None
    return data(call.name, found.model_dump())


async def _run_probe(situation: Situation, name: str) -> str:
    target = Target(situation.ticket, situation.playbook, situation.trials[-1].plan.params)
    failed_on = situation.failure.targets
    probes = Probes.of(target.on(failed_on[0]) if failed_on else target).each
    if name not in probes:
        raise Unacceptable(unknown("probe", name, probes))
    asked = Probes(each={name: probes[name]})
    [result] = (await workflow.execute_activity_method(Investigator.run_probes, asked, **policies.PROBING)).each
    return data(f"the probe {name}, now", result.text)
