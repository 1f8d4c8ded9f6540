"""Claude's one tool while it reflects: any of the playbook's probes."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.brain.claude.conversations import ToolCall
from activities.brain.claude.prompting import data
from activities.checks.investigator import Investigator, Probes
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import Unacceptable
from twiceshy_core.brains.situation import Situation
from twiceshy_core.model import unknown
from twiceshy_core.runs.target import Target
from workflows import policies


async def run_probe(situation: Situation, call: ToolCall) -> str:
    trial = situation.trials[-1]
    target = Target(situation.ticket, situation.playbook, trial.plan.params)
    probes = Probes.of(target.on(situation.failure.targets[0]) if situation.failure.targets else target).each
    if call.name != answers.RUN_PROBE:
        raise Unacceptable(unknown("tool", call.name, [answers.RUN_PROBE] * bool(probes)))
    name = answers.read(answers.RunProbe, call.input).name
    if name not in probes:
        raise Unacceptable(unknown("probe", name, probes))
    asked = Probes(each={name: probes[name]})
    try:
        [result] = (await workflow.execute_activity_method(Investigator.run_probes, asked, **policies.PROBING)).each
    except ActivityError:
        raise Unacceptable("The probe could not be run.") from None
    where = ", on the real environment, as the copy that failed is gone" * trial.rehearsed
    return data(f"the probe {name}, now{where}", result.text)
