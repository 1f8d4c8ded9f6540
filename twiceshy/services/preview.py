"""What a ticket's first trial would do. It runs only the playbook's read-only commands."""

import asyncio
from typing import Literal

from activities.checks.schemas import SchemaQuestion, Schemas
from activities.commands.context import Observer, Questions
from activities.memory import Recalled, Recollection
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.prechecks import LOCKS
from twiceshy_core.learning import lifecycle
from twiceshy_core.learning.effects import Effect, Effects
from twiceshy_core.model import Model
from twiceshy_core.review.guides import foreseen_failure
from twiceshy_core.runs import admission, plans, prechecks, risk
from twiceshy_core.runs.migrations import Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Risk
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class UnknownState(Exception):
    """A command that reads the state of the service failed."""


class Preview(Model):
    ticket: Ticket
    playbook: Playbook
    plan: Plan
    effects: tuple[Effect, ...]
    """Of the proven lessons and the skills' rules on this ticket, oldest first."""
    current: dict[str, str]
    facts: dict[str, str]
    risk: Risk
    problem: str | None
    """Why it would stop before any change."""
    approval: str | None
    """Why it would wait for approval."""
    promoted_from: str | None
    brain: Literal["claude", "rules"]


def preview(workspace: Workspace, ticket: Ticket) -> Preview:
    playbook = workspace.playbook(ticket.playbook)
    promotion = admission.vet(workspace, ticket, again=True)
    context = asyncio.run(Observer(workspace).observe(Questions.about(Target(ticket, playbook))))
    if context.problems:
        raise UnknownState("\n  ".join(["The state of the service is unknown:", *context.problems]))
    known = workspace.lessons.recall(ticket.playbook, "") if workspace.database.exists else ()
    situation = Situation(run_id="", ticket=ticket, playbook=playbook, facts=context.facts, lessons=known)
    proposed = ProposedPlan(plan=promotion.plan) if promotion else lifecycle.propose(situation)
    plan = proposed.plan
    effects = Effects(playbook, () if promotion else known, context.facts, plans.required(playbook, ticket)).all()
    at_stake = _assess(workspace, Target(ticket, playbook, plan.params), plan, context.current.get("deploy"))
    recalled = Recollection(workspace).recall(ticket) if workspace.database.exists else Recalled()
    at_stake = at_stake.but(known_bad=recalled.known_bad, down=context.down)
    foreseen = None if ticket.rollback else foreseen_failure(recalled.checks, context.facts)
    why = risk.why_approval(plan, playbook, ticket, promotion, at_stake)
    return Preview(
        ticket=ticket,
        playbook=playbook,
        plan=plan,
        effects=tuple(reversed(effects)),
        current=context.current,
        facts=context.facts,
        risk=at_stake,
        problem=f"{foreseen.headline}. {foreseen.advice}"
        if foreseen
        else _problem(at_stake.database, Target(ticket, playbook), plan),
        approval=f"{why} {risk.why_targets(at_stake)}".strip() or None,
        promoted_from=promotion.source if promotion else None,
        brain=workspace.brain,
    )


def _assess(workspace: Workspace, target: Target, plan: Plan, live: str | None) -> Risk:
    question = SchemaQuestion.about(target, live)
    schema = asyncio.run(Schemas(workspace).read_schema(question)) if question else None
    incidents = workspace.runs.incidents(target.ticket) if workspace.database.exists else ()
    squawk = schema.outlook.squawk if schema and schema.outlook else None
    return risk.assess(plan, target.playbook, live, schema).but(incidents=incidents, squawk=squawk)


def _problem(database: Schema | None, target: Target, plan: Plan) -> str | None:
    """Of the prechecks, only those that the inspection has answered. A lock may be gone by the time of the run."""
    if not database or not database.outlook:
        return None
    steps = plan.steps_to_run(sets_flags=bool(target.ticket.flags))
    due = {name for command in prechecks.due(target, steps) for name in command.names} - {LOCKS}
    failed = (each for each in database.outlook.prechecks if each.name in due and each.result == "failed")
    return database.problem or next((f"A precheck fails, as {each.cause}. {each.advice}" for each in failed), None)
