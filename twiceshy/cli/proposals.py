"""`proposals list|show|apply|dismiss|revert`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, cast, get_args

from rich.text import Text

from twiceshy.api import proposals
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows
from twiceshy_core.model import named
from twiceshy_core.review.proposals import Proposal, ProposalNow, ProposalStatus

_LISTED = {"id", "kind", "status", "title", "support", "confidence", "playbooks", "created_at", "obstacle"}
_COLOURS = {"+": "green", "-": "red"}


def as_json(proposal: Proposal) -> dict[str, Any]:
    shown = proposal.model_dump(
        mode="json", include=_LISTED | {"rationale", "diff", "events", "refused", "still_imposed"}
    )
    shown["backtest"] = proposal.backtest.model_dump(include={"verdict", "intercepted", "altered", "unknown"})
    return shown | {
        "evidence": [{"workflow_id": e.run_id, "ticket": e.ticket, "says": e.says} for e in proposal.evidence]
    }


def list_proposals(config: Path, status: str | None, json: bool) -> None:
    wanted = named("status", status, (*get_args(ProposalStatus), "blocked")) if status else None
    stored = cast(ProposalStatus | None, "pending" if wanted == "blocked" else wanted)
    found = open_backend(config).every(proposals.list_proposals(stored))
    found = [each for each in found if wanted != "blocked" or each.state == wanted]
    if json:
        print_json([each.model_dump(mode="json", include=_LISTED) for each in found])
    elif found:
        print_list(found)
    else:
        print(f"No {wanted} proposals." if wanted else "No proposals yet. Reviews make them: see `twiceshy review`.")


def show(config: Path, id: str, json: bool) -> None:
    proposal = open_backend(config).call(proposals.show_proposal(id))
    if json:
        print_json(as_json(proposal))
    else:
        print_proposal(proposal)


def dismiss(config: Path, id: str, note: str, json: bool) -> None:
    _confirm(open_backend(config).call(proposals.dismiss_proposal(id, note)), json)


def change(config: Path, id: str, status: Literal["applied", "reverted"], note: str, json: bool) -> None:
    backend = open_backend(config)
    found = backend.call(proposals.show_proposal(id))  # so that a wrong id is refused without starting Temporal
    asked = proposals.apply_proposal if status == "applied" else proposals.revert_proposal
    _confirm(backend.call(asked(found.id, note)), json)


def print_list(found: Sequence[ProposalNow]) -> None:
    rows = [(each.id, each.kind, each.state, str(each.support), each.title) for each in found]
    print_rows(console(), *rows, header=("ID", "KIND", "STATUS", "TICKETS", "TITLE"))


def print_proposal(proposal: ProposalNow) -> None:
    screen = console()
    backtest = proposal.backtest
    screen.print(f"{proposal.id} ({proposal.kind}, {proposal.state}): {proposal.title}", style="bold")
    rows: list[tuple[str, str | Text]] = [("Why", f"{proposal.rationale} {proposal.reading}".strip())]
    rows += [
        ("Support", f"{proposal.support:,} tickets, confidence {proposal.confidence:.0%}"),
        ("Change", _diff(proposal)),
    ]
    verdict = "from before it was blocked" if proposal.state == "blocked" else backtest.verdict.replace("_", " ")
    rows += [("Backtest", f"{verdict.capitalize()}. {backtest.says}")]
    for group, examples in backtest.examples.items():
        rows += [(f"  {group}", "\n".join(f"{each.ticket}  {each.says}" for each in examples))]
    rows += [("Evidence", "\n".join(f"{each.ticket}  {each.says}" for each in proposal.evidence))]
    rows += [
        (outcome.capitalize(), f"{e.at:%Y-%m-%d %H:%M} UTC, {e.by}{f': {e.note}' if e.note else ''}")
        for outcome, e in proposal.history
    ]
    rows += [("Since then", proposal.follow_up.says)] if proposal.follow_up else []
    rows += [("Blocked", proposal.obstacle)] if proposal.obstacle else []
    rows += [("But", said) for said in proposal.still_imposed]
    print_rows(screen, *((Text(label, "dim"), text) for label, text in rows), indent=2)


def _diff(proposal: Proposal) -> Text:
    return Text("\n").join(Text(line, _COLOURS.get(line[:1], "")) for line in proposal.diff.splitlines())


def _confirm(proposal: ProposalNow, json: bool) -> None:
    if json:
        return print_json(as_json(proposal))
    console().print(f"{proposal.id} is {proposal.status}: {proposal.title}")
    for said in proposal.still_imposed:
        console().print(said, style="yellow")
    if proposal.status == "applied" and proposal.kind == "tool_access":
        console().print(
            "twiceshy never edits the config. Add this yourself:", _diff(proposal), sep="\n", soft_wrap=True
        )
    return None
