"""What a run's commands printed."""

from typing import Annotated

from pydantic import Field

from twiceshy.api.operation import Call, looking_up, operation
from twiceshy_core.runs.output import RunOutput

Cursor = Annotated[int, Field(ge=0, le=2**62, description="The `cursor` of the answer before.")]


@operation("GET /output/{id:path}", "viewer")
def read_output(call: Call, id: str, after: Cursor = 0) -> RunOutput:
    """The redacted output of a run's steps and undos, a page at a time."""
    with looking_up():
        return call.services.output.after(id, after)
