"""Self-refine: draft a script, test it in the sandbox, criticise and revise."""

from functools import partial

from temporalio import workflow

from activities.brain.claude.prompting import Opening, data
from activities.sandbox.script_tests import ScriptResult, ScriptTest, ScriptTester
from twiceshy_core.brains.answers import RequestScript, ScriptAnswer, Unacceptable
from twiceshy_core.brains.situation import Situation
from twiceshy_core.runs import scripts
from twiceshy_core.runs.records import Stop
from twiceshy_core.runs.scripts import Script
from twiceshy_core.runs.target import Target
from workflows import policies
from workflows.brain.dialogue import Dialogue, TokenBudget, text
from workflows.stopping import Stopped

_DRAFTS = 3


async def refine(budget: TokenBudget, situation: Situation, asked: RequestScript) -> Script:
    """A script that passed its test and Claude's own critique. It still needs a person's approval."""
    request = f"Write the script for this step:\n{data('step', asked.model_dump())}"
    dialogue = Dialogue(
        budget, Opening(task="script", playbook=situation.playbook, situation=situation, request=request)
    )
    draft = await dialogue.structured(ScriptAnswer, lambda draft: _readable(draft, may_accept=False))
    for number in range(1, _DRAFTS + 1):
        script = Script(name=asked.name, about=asked.purpose[:300], text=draft.script)
        verdict = await _test(script, situation, number)
        if number == _DRAFTS and not verdict.passed:
            break
        result = text(f"Draft {number} of {_DRAFTS}:\n{data('result', verdict.model_dump())}")
        draft = await dialogue.structured(ScriptAnswer, partial(_readable, may_accept=verdict.passed), result)
        if draft.verdict == "accept":
            return script
    raise Unacceptable(f"None of {_DRAFTS} drafts was good enough, so there is no such step.")


def _readable(draft: ScriptAnswer, *, may_accept: bool) -> ScriptAnswer:
    if draft.verdict == "accept" and not may_accept:
        raise Unacceptable("only a draft that has passed can be accepted")
    if draft.verdict == "revise" and (problem := scripts.objection(draft.script)):
        raise Unacceptable(problem)
    return draft


async def _test(script: Script, situation: Situation, number: int) -> ScriptResult:
    target = Target(situation.ticket, situation.playbook)
    settings = situation.playbook.scripts
    assert settings
    test = ScriptTest(
        script=script.text, argv=target.argv(script.command), test=target.argv(settings.test), settings=settings
    )
    policy = policies.lasting(settings.timeout * 3, f"{script.name}, draft {number}")
    verdict = await workflow.execute_activity_method(ScriptTester.rehearse_script, test, **policy)
    if verdict.stage == "sandbox":
        raise Stopped(Stop(reason="no_fix", why=f"Claude wants a script, but none can be tried: {verdict.output}"))
    return verdict
