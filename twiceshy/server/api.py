"""The routes that give a run's public JSON: submit, list, show and decide. The others are in `twiceshy.api`."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from twiceshy.api import deploying
from twiceshy.api.operation import PAGE, ConnectedCall, Offset
from twiceshy.server.access import Access
from twiceshy.server.repeats import once
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.run_json import as_json
from twiceshy.services.run_records import refusal_of
from twiceshy_core.config import documents
from twiceshy_core.config.fields import Section
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Reason, Run, Status, Verb
from twiceshy_core.runs.ticket import Ticket


class Answer(Section):
    verb: Verb
    note: str = ""
    question: str | None = None
    """The id of the question that you saw. With it, the answer cannot reach a later one."""
    keep: bool = False
    """With `abort`: undo nothing."""
    reverse: bool = False
    """With `abort`: also take back the migrations that a preset applied, whatever data that destroys."""
    override: bool = False
    """With `approve` or `resolve`: do without a second person, in an emergency. `note` gives the reason."""


class RunReport(BaseModel, extra="allow"):
    """What `twiceshy show --json` prints."""

    ticket: str
    workflow_id: str
    status: Status
    reason: Reason | None
    question: str | None
    detail: str


class Verdict(RunReport):
    accepted: bool
    refusal: str | None


def router(services: ConnectedServices, access: Access) -> APIRouter:
    runs = services.runs

    async def reader(request: Request) -> Person:
        return access.admit(request, "viewer")

    async def editor(request: Request) -> Person:
        return access.admit(request, "editor")

    def named(id: str) -> Run:
        try:
            return runs.find(id)
        except InputError as error:
            raise HTTPException(404, str(error)) from None

    def shown(run: Run) -> dict[str, Any]:
        return as_json(runs.report(run.id))

    routes = APIRouter(prefix="/api/runs", dependencies=[Depends(HTTPBearer(auto_error=False))])

    @routes.post("", status_code=202, response_model=RunReport, openapi_extra=_takes(Ticket))
    async def submit(request: Request, person: Annotated[Person, Depends(editor)], again: bool = False) -> object:
        """Start a ticket's run, or join the one that it has. `again` starts another once that has ended."""
        ticket = await asyncio.to_thread(services.tickets.parse, await request.body())
        call = ConnectedCall(services, person)

        async def work() -> Response:
            run = await deploying.submit(call, ticket, again)
            return _sent(RunReport(**as_json(await asyncio.to_thread(runs.for_submitter, run))), 202)

        return await once(request, call, work, repeatable=True)

    @routes.get("", response_model=list[RunReport], dependencies=[Depends(reader)])
    def list_runs(limit: Annotated[int, Query(ge=1, le=PAGE)] = 20, offset: Annotated[Offset, Query()] = 0) -> object:
        """Runs that wait for a person, then other open runs, then the rest. Each group is newest first."""
        return list(map(as_json, runs.latest(limit, offset)))

    @routes.get("/{id:path}", response_model=RunReport, dependencies=[Depends(reader)])
    def show(run: Annotated[Run, Depends(named)]) -> object:
        """`id` is a ticket's id or a workflow id."""
        runs.notice_terminated(run.id)
        return shown(run)

    @routes.post(
        "/{id:path}/decisions",
        response_model=Verdict,
        responses={409: {"model": Verdict, "description": "The run refused the decision"}},
        openapi_extra=_takes(Answer),
    )
    async def decide(
        request: Request,
        person: Annotated[Person, Depends(editor)],
        run: Annotated[Run, Depends(named)],
    ) -> object:
        """Send a decision, and wait until the run has taken it in."""
        answer = documents.parse(await request.body(), Answer, is_json=True)
        fields: dict[str, Any] = answer.model_dump() | {"override": person if answer.override else None}
        call = ConnectedCall(services, person)

        async def work() -> Response:
            refusal = refusal_of(await runs.decide(run, by=person.name, once=call.key, **fields))
            verdict = Verdict(**await asyncio.to_thread(shown, run), accepted=not refusal, refusal=refusal)
            return _sent(verdict, 409 if refusal else 200)

        return await once(request, call, work, repeatable=True)

    return routes


def _sent(report: RunReport, status: int) -> Response:
    return Response(report.model_dump_json(), status, media_type="application/json")


def _takes(model: type[BaseModel]) -> dict[str, Any]:
    """Routes read their own bodies: FastAPI would do so before it checks the token, and make 1.10 the number 1.1."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": model.model_json_schema()}}}}
