"""`demo`: six tickets against a real service, through the real workflows, and a review of them."""

import asyncio
import sys
from itertools import count

from twiceshy.api.viewing import view
from twiceshy.cli.output import console, print_run
from twiceshy.cli.progress import Progress
from twiceshy.cli.proposals import print_proposal
from twiceshy.cli.session import run_connected
from twiceshy.lab import stage
from twiceshy.lab.visitor import Visitor
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.local import Services
from twiceshy.services.whoami import operator
from twiceshy.services.workers import standing
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import OPEN, Report
from twiceshy_core.runs.ticket import Ticket

# Each act's story, the flag of each of its tickets, and how they should end.
_ACTS: tuple[tuple[str, tuple[str | None, ...], str], ...] = (
    ("Ticket 1. The runbook migrates first, but this migration needs its flag on.", ("invoices_v2",), "deployed"),
    ("Ticket 2. Another migration, another flag, the same trap.", ("tax_lines",), "deployed"),
    ("Tickets 3 to 5. Three more like it.", ("due_dates", "currencies", "discounts"), "deployed"),
    (
        "Ticket 6. A column is renamed. The old code needs the old name, and the new code the new.",
        (None,),
        "needs_human",
    ),
)


def demo(claude: bool) -> int:
    with stage.billing("claude" if claude else "rules") as workspace:
        if claude and not workspace.anthropic_key:
            raise InputError("--claude needs ANTHROPIC_API_KEY")
        return run_connected(Services(workspace), _play, embedded=True) or 0


async def _play(services: ConnectedServices) -> int:
    screen = console()
    progress = Progress(screen)
    url = services.config.playbooks["billing"].environments["staging"].url
    brain = services.config.brain.model if services.runs.workspace.brain == "claude" else "rules: no model, no key"
    screen.print(f"billing 1.0 is live at {url}/healthz. The brain is {brain}.")
    screen.print("Each plan is rehearsed on a copy first, while a visitor keeps using the real service.")
    visitor = Visitor()
    async with standing(services.runs, lambda report: None), visitor.visiting(f"{url}/healthz"):
        numbers = count(1)
        for story, flags, expected in _ACTS:
            screen.print(f"\n{story}", style="bold magenta")
            for flag, number in zip(flags, numbers, strict=False):
                ticket = Ticket(id=f"OPS-{number}", playbook="billing", environment="staging", revision=f"1.{number}")
                run = await services.runs.submit(ticket.but(flags={flag: True} if flag else {}))
                report = await _follow(services, run.id, progress, briefly=len(flags) > 1)
                if report.run.status != expected:
                    return 1
                if seen := visitor.during([each for each in report.rehearsals if each.failure]):
                    said = f"While the copy was failing, the real service answered {sum(seen)} of {len(seen)} requests."
                    screen.print(said, style="bold green" if all(seen) else "bold red")
        if not await _review(services):
            return 1
        _explain_takeover(services, report)
        if not (sys.stdin.isatty() and screen.is_terminal):
            screen.print("\nThere is no terminal to wait at, so the demo ends here.")
            return 0
        screen.print("\nWaiting for your signal. Ctrl-C ends the demo.", style="bold")
        while report.run.status in OPEN:
            while services.runs.find(report.run.id).question == report.run.question:
                await asyncio.sleep(0.2)
            report = await _follow(services, report.run.id, progress)
    return 0


async def _follow(services: ConnectedServices, run_id: str, progress: Progress, *, briefly: bool = False) -> Report:
    with progress.showing():
        [report] = await services.runs.follow([run_id], lambda reports: progress(map(view, reports)))
    if not briefly or report.run.status != "deployed":
        print_run(console(), view(report), trials=False, example=False)
    return report


async def _review(services: ConnectedServices) -> bool:
    screen = console()
    reviews = services.reviews
    screen.print("\nThe review. It runs each night, and looks for what recurs. Here it runs now.", style="bold magenta")
    review = await reviews.run_now(operator())
    screen.print(review.says)
    for id in review.proposals:
        print_proposal(reviews.proposal(id))
    screen.print(
        "Nothing changes until a person applies a proposal, in the browser or with `twiceshy proposals apply`."
    )
    return review.status == "done"


def _explain_takeover(services: ConnectedServices, report: Report) -> None:
    console().print(
        f"\n{report.run.ticket.id} still waits. To take over, as the engineer on call would:\n"
        f"  1. Open the run in the Temporal UI:  {services.engine.link(report.run)}\n"
        f"  2. Let both names exist for a while:  {services.runs.workspace.folder}/ops real add-full-name\n"
        f"  3. In the UI choose More Actions, Send a Signal, and send `resume`. Or skip 2 and send `abort`.",
        soft_wrap=True,
    )
