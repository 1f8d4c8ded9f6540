"""What a protected environment takes."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from twiceshy_core.config.fields import spoken
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.users import User, name_of
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import InputError
from twiceshy_core.runs import plans
from twiceshy_core.runs.records import Promotion, Report, Run
from twiceshy_core.runs.ticket import Ticket


def promotion(ticket: Ticket, playbook: Playbook, earlier: Report | None, now: datetime) -> Promotion:
    """`earlier` is the last run that tried the ticket's revision in the environment before this one."""
    environment = playbook.environments[ticket.environment]

    def refused(because: str) -> InputError:
        return InputError(f"{ticket.id}: {ticket.environment} is protected, and {ticket.revision} {because}")

    if not earlier:
        raise refused(f"has not passed in {environment.after}; deploy it there first")
    run = earlier.run
    trial = earlier.trials[-1]
    if run.incident is not None:
        raise refused(f"was marked as broken in {environment.after} ({run.id}): {run.incident}")
    if run.status != "deployed" or not (trial.passed and trial.ended_at):
        how = "was fixed by hand, so no plan passed" if run.status == "resolved" else f"is {run.status}"
        raise refused(f"has not passed in {environment.after}: its last run, {run.id}, {how}")
    if ticket.flags != run.ticket.flags:
        flags = ", ".join(f"{key} {'on' if on else 'off'}" for key, on in run.ticket.flags.items())
        raise refused(f"passed in {environment.after} with other flags ({flags or 'none'})")
    if faults := plans.faults(trial.plan, playbook, ticket, ()):
        raise refused(f"passed by a plan that the playbook no longer allows: {'; '.join(faults)}")
    if now < (ready := trial.ended_at + environment.soak):
        soak = f"must soak in {environment.after} for {spoken(environment.soak)}"
        raise refused(f"{soak}; file it again after {ready:%Y-%m-%d %H:%M:%S} UTC")
    return Promotion(source=run.id, plan=trial.plan, passed_at=trial.ended_at)


def requesters(by: str, origin: Origin | None, earlier: Iterable[Run], users: Mapping[str, User]) -> tuple[str, ...]:
    """Who asked for a promotion. `earlier` has its ticket's runs in the environment before."""
    names = [by, origin.author if origin else ""]
    for run in earlier:
        names += [run.requester, run.origin.author if run.origin else ""]
        names += run.promotion.requesters if run.promotion else ()
    return tuple(dict.fromkeys(each for name in names if name for each in (name, name_of(users, name))))


def bars(playbook: Playbook | None, ticket: Ticket) -> str | None:
    """Why a run that was not promoted may not go on."""
    environment = playbook and playbook.environments.get(ticket.environment)
    if environment and environment.protected:
        return f"{ticket.environment} has become protected since this run began. Abort it, and promote the revision."
    return None
