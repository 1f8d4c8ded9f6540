"""Keeps the evidence of a failure, before an undo can wipe it, and says what it points to."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from activities.checks.investigator import CauseQuestion, Investigator, Probes
from twiceshy_core.config.presets import investigations
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probe_results import ProbeResult
from twiceshy_core.runs.records import Cause, Stop
from workflows import compat, policies
from workflows.compat import Addition
from workflows.deploy import logs
from workflows.deploy.state import State


async def add_to(state: State, failure: Failure) -> Failure:
    """The logs and the probes, side by side. Before any change, nothing in the logs is evidence."""
    if failure.is_before_any_step:
        return failure.but(probes=await _probe(state))
    if not investigations.probes(state.playbook):
        return await logs.add_to(state, failure)
    failure, probes = await asyncio.gather(logs.add_to(state, failure), _probe(state))
    return failure.but(probes=probes)


async def cause(state: State, stop: Stop) -> Cause | None:
    """Of the failure that has led to this stop, if one has."""
    failure = state.round_trials[-1].failure if state.round and state.round_trials else None
    with suppress(FailureError):  # a person is asked all the same
        if failure and stop.reason != "requested" and compat.has(Addition.FINDS_THE_CAUSE):
            question = CauseQuestion(failure=failure, flags=tuple(state.run.ticket.flags))
            return await workflow.execute_local_activity_method(
                Investigator.find_cause, question, **policies.BOOKKEEPING
            )
    return None


async def _probe(state: State) -> tuple[ProbeResult, ...]:
    probes = Probes.of(state.target)
    with suppress(ActivityError):  # the rollback matters more
        if probes.each and compat.has(Addition.PROBES):
            return (await workflow.execute_activity_method(Investigator.run_probes, probes, **policies.PROBING)).each
    return ()
