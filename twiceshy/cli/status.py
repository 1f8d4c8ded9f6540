"""`status`."""

from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from rich.text import Text

from twiceshy.api.status import check_status, show_status
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import COLOURS, console, print_json, print_rows
from twiceshy_core.messages.status import Check, Status
from twiceshy_core.runs import readings

_HEADER = ("PLAYBOOK", "ENVIRONMENT", "REVISION", "SCHEMA", "DEPLOYED (UTC)", "BY")
_COLOURS = COLOURS | dict.fromkeys(("incident", "unverified", "changed"), "red")
_OPEN_RUNS = 5


def status(config: Path, playbook: str | None, check: bool, json: bool) -> int:
    statuses = open_backend(config, forgiving=True).call((check_status if check else show_status)(playbook))
    if json:
        print_json([each.model_dump(mode="json") for each in statuses])
    else:
        screen = console()
        print_rows(screen, *map(_row, statuses), header=_HEADER, wrap=True)
        for each in statuses:
            if notes := list(_notes(each)):
                screen.print(f"\n{each.playbook} {each.environment}", style="bold")
                print_rows(screen, *notes, indent=2)
    return int(any(each.check and (each.check.drift or each.check.problems) for each in statuses))


def _row(status: Status) -> tuple[str | Text, ...]:
    return (
        status.playbook,
        status.environment,
        Text(_short(status.revision) + "*" * _has_caveat(status), _COLOURS.get(status.standing, "")),
        _short(status.migrated_to),
        f"{status.at:%Y-%m-%d %H:%M}" if status.at else "-",
        f"{status.by or '-'} ({status.ticket})" if status.ticket and status.standing != "changed" else "-",
    )


def _has_caveat(status: Status) -> bool:
    return status.standing not in ("deployed", "unknown")


def _short(value: str | None) -> str:
    """`--json` has it whole."""
    text = " ".join((value or "-").split())
    return text if len(text) <= 16 else f"{text[:15]}…"


def _notes(status: Status) -> Iterator[tuple[Text, str]]:
    if _has_caveat(status):
        yield Text(f"* {status.standing.capitalize()}", _COLOURS.get(status.standing, "")), status.detail
    if status.live_at and status.live_at != status.at:
        yield Text("Last read"), f"{_values(status.live)} (at {status.live_at:%Y-%m-%d %H:%M} UTC)"
    yield from ((Text(name), _values(values)) for name, values in readings.by_target(status.live).items())
    if lock := status.lock:
        until = f"until {lock.until:%Y-%m-%d %H:%M} UTC" if lock.until else "until it is unlocked"
        yield Text("Locked", "yellow"), f"by {lock.by} {until}: {lock.why}"
    for doubt in status.doubts:
        yield Text("In doubt", "yellow"), doubt
    for run in status.runs[:_OPEN_RUNS]:
        label = Text("Waiting", "yellow") if run.reason else Text(run.status.capitalize())
        yield label, f"{run.ticket} ({run.revision}): {run.detail}"
    if more := status.runs[_OPEN_RUNS:]:
        yield Text(), f"and {len(more)} more; see `twiceshy list`"
    if offer := status.promotable:
        command = f"twiceshy promote {quote(offer.ticket)} {status.environment}"
        yield Text("Promote", "cyan"), offer.refusal or f"{offer.revision} passed in {offer.environment}: {command}"
    if status.check:
        yield from _checked(status.check)


def _checked(check: Check) -> Iterator[tuple[Text, str]]:
    yield from ((Text("Drift", "red"), each) for each in check.drift)
    yield from ((Text("Not read", "red"), each) for each in check.problems)
    read = _values(check.live)
    if check.skipped:
        yield Text("Not compared"), check.skipped + (f" ({read})" if read else "")
    elif read and not check.drift:
        yield (
            Text("As recorded") if check.problems else Text("No drift", "green"),
            f"{read} (read {check.at:%H:%M:%S} UTC)",
        )


def _values(live: dict[str, str]) -> str:
    return ", ".join(f"{name} = {value or '(nothing)'}" for name, value in readings.grouped(live).items())
