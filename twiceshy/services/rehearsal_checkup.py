"""What `doctor` checks of an environment's rehearsal. It makes no copy."""

import asyncio
from collections.abc import Iterator

from activities.commands.context import Context, Observer, Questions
from activities.copies import Copies, CopyQuestion
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.fields import Command
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.runs import guards
from twiceshy_core.runs.target import Target
from twiceshy_core.workspace import Workspace


def check_rehearsal(real: Target, workspace: Workspace) -> Iterator[tuple[bool, str]]:
    """Whether each thing is well, and what was found."""
    ticket = real.ticket
    copy = Copy(ticket.playbook, real.playbook, ticket.environment)
    on_copy = Target(ticket, copy.playbook)
    marker = guards.marker(copy.rehearsal, "")
    try:
        if marker:
            guards.check_marker_is_read(copy.playbook, copy.rehearsal, marker)
    except guards.Unproven as why:
        yield False, str(why)
    if real.playbook.environments[ticket.environment].task_queue != DEFAULT_QUEUE:
        return  # its variables and its database may be another machine's
    if fault := Copies(workspace).check_copy(CopyQuestion(ticket=ticket, playbook=real.playbook)):
        yield False, fault
    elif marker and (create := Call.of(on_copy.argv(copy.rehearsal.create))):
        found = _ask(workspace, check=Call(create.program, "check", create.options).argv)
        yield from (
            (False, problem.partition(": ")[2].removeprefix("error: ") or problem) for problem in found.problems
        )
        yield from ((True, each) for each in found.current.values())
        reach = guards.reach(copy.playbook, copy.rehearsal)
        if reach and found.current and not names_in(*reach) & {"revision", "ticket"}:
            # There is no copy, so a tool that follows the variable cannot connect at all.
            reached = _ask(workspace, real=real.argv(reach), copy=on_copy.argv(reach)).current
            if set(reached.get("real", "").split()) & set(reached.get("copy", "").split()):
                yield (
                    False,
                    "the migration tool reaches the real database whatever `rehearsal.var` says; mend its settings",
                )


def _ask(workspace: Workspace, **commands: Command) -> Context:
    return asyncio.run(Observer(workspace).observe(Questions(current=commands)))
