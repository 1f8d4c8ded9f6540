"""The emergency override, by which one person approves or resolves a protected run that they asked for."""

from twiceshy_core.config.settings import Config
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs.decisions import OWN_RECEIPT, needs_someone_else
from twiceshy_core.runs.records import Decision, Run, Verb

RECEIPT = f"{OWN_RECEIPT}override:"
"""Begins the receipt of a decision that says that it is one. Anyone can say that, so the run asks the store."""


class Override(Model):
    """What a person asked for. It is stored by whatever let them in, and never travels in a signal."""

    run_id: str
    question: str | None
    verb: Verb
    person: Person
    reason: str


def asked_for(run: Run, question: str | None, verb: Verb, person: Person, reason: str) -> Override:
    if verb not in ("approve", "resolve"):
        raise InputError("only approve and resolve take an override")
    if not reason.strip():
        raise InputError("an override needs a note that gives the reason. It is announced and kept on record")
    return Override(run_id=run.id, question=question, verb=verb, person=person, reason=reason.strip())


def judged(decision: Decision, run: Run, override: Override | None, config: Config) -> Decision:
    """The decision with its verified name, role and reason, and with its refusal if the config does not allow it."""
    asked = (run.id, run.question and run.question.id, decision.verb)
    if not override or (override.run_id, override.question, override.verb) != asked:
        return decision.but(refusal="no verified override is on record for this question")
    person = override.person
    if person.is_claimed:
        return decision.but(refusal="an override takes a user's token; set TWICESHY_SERVER and TWICESHY_TOKEN")
    decision = decision.but(by=person.name, note=override.reason, override=person.role)
    if not (roles := _allowed_roles(run, config)):
        return decision.but(refusal=f"the config allows no override in {run.ticket.environment}")
    if person.role not in roles:
        return decision.but(refusal=f"an override in {run.ticket.environment} takes the role {' or '.join(roles)}")
    return decision


def is_offered(run: Run, person: Person, config: Config) -> bool:
    is_allowed = not person.is_claimed and person.role in _allowed_roles(run, config)
    return is_allowed and needs_someone_else(run, person.name)


def _allowed_roles(run: Run, config: Config) -> tuple[str, ...]:
    playbook = config.playbooks.get(run.ticket.playbook)
    environment = playbook.environments.get(run.ticket.environment) if playbook else None
    return environment.override if environment else ()
