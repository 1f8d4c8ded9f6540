"""What a run's commands printed: all of it as plain text, and its latest part for the run's page."""

from fastapi import Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from twiceshy.server.pages.rendering import TEMPLATES
from twiceshy.server.pages.visit import Visit
from twiceshy_core.runs.output import Transcript, as_text


def whole(visit: Visit) -> Response:
    return PlainTextResponse("".join(map(as_text, visit.services.output.whole(visit.id))))


def refreshed(visit: Visit) -> Response:
    """For the page's script. It leaves a notice's cookie alone, which a whole page would use up."""
    shown = latest(visit, visit.id)
    if shown["version"] == visit.asked("version"):
        return Response(status_code=204)
    return HTMLResponse(TEMPLATES.get_template("run_output_lines.html").render(printed=shown))


def latest(visit: Visit, name: str) -> dict[str, object]:
    output = visit.services.output.latest(name)
    passages = list(Transcript(from_start=not output.more).of(output.pieces))
    return {"output": output, "passages": passages, "version": f"{output.cursor}-{output.status}"}
