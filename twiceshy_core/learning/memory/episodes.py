"""A past failure, in a few lines for a model to read."""

from twiceshy_core.runs.records import Run, Trial


def told(run: Run, trial: Trial, last: Trial) -> str:
    ticket = run.ticket
    failure = trial.failure
    assert failure, "only a failed trial is an episode"
    ending = f"{run.status} ({run.question.reason})" if run.question else run.status
    lines = (
        f"Ticket: {ticket.id}, {ticket.playbook} {ticket.revision} to {ticket.environment}. {ticket.description[:160]}",
        f"Plan of {trial.name}: {trial.plan}",
        f"Failure: {failure.step} {failure.brief} {failure.logged}",
        f"Lesson: {trial.lesson or 'none. ' + (trial.remark or '')}",
        f"Outcome: {ending}" + (f"; {last.name} passed with {last.plan}" if last.passed else ""),
    )
    return "\n".join(" ".join(line.split())[:620] for line in lines)
