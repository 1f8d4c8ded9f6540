"""How a workflow unwinds to the place where it asks a person."""

from temporalio.exceptions import ActivityError, ChildWorkflowError

from twiceshy_core.runs.records import Stop

TAKEN_OVER = Stop(reason="requested", why="A person took over.")


class Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def unsafe(why: str) -> Stopped:
    return Stopped(Stop(reason="unsafe_state", why=why))


def no_fix(why: str) -> Stopped:
    return Stopped(Stop(reason="no_fix", why=why))


def stop_for(error: Stopped | ActivityError | ChildWorkflowError) -> Stop:
    if isinstance(error, Stopped):
        return error.stop
    name = error.activity_type if isinstance(error, ActivityError) else "reflection"
    return Stop(reason="unsafe_state", why=f"twiceshy could not complete {name}: {error.cause}")
