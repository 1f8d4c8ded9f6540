"""`bench`: six ways of deploying the same staged tickets, scored by a hidden judge."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Sequence
from itertools import count

import typer

from twiceshy.cli.bench_card import print_card, tally
from twiceshy.cli.output import console, print_json
from twiceshy.lab.bench import arms, runner, scores
from twiceshy.lab.bench.results import BrainChoice, Played, Series
from twiceshy.lab.bench.worlds import Scenario, catalog
from twiceshy_core.brains.calls import Tokens
from twiceshy_core.config.brain import BrainSettings
from twiceshy_core.config.settings import Trials
from twiceshy_core.model import InputError, named

_MODEL = BrainSettings().model
_CALL = Tokens(input=3000, output=1000)
_CALLS_A_TICKET = (2, 8)


def bench(playbooks: list[str], numbers: list[int], quick: bool, seed: int, brain: str, yes: bool, json: bool) -> int:
    choice = BrainChoice.model_validate({"kind": named("brain", brain, ("rules", "claude"))})
    if choice.kind == "claude" and not os.environ.get("ANTHROPIC_API_KEY", "").strip():
        raise InputError("--brain claude needs ANTHROPIC_API_KEY. The default, --brain rules, needs no key")
    chosen, (scenarios, left_out) = _arms(numbers), _scenarios(playbooks, quick)
    wanted = [
        Series(playbook=scenario.name, arm=arm, seed=seed, brain=choice)
        for scenario in scenarios
        for arm in chosen
        if arm != arms.MISLED or scenario.wrong_lesson
    ]
    if choice.kind == "claude" and not _may_spend(wanted, yes):
        return 1
    began = time.monotonic()
    try:
        played = asyncio.run(_play(wanted))
    except asyncio.CancelledError:
        return 1
    about = {"brain": _MODEL if choice.kind == "claude" else "rules", "seed": seed}
    _show(played, about | {"seconds": round(time.monotonic() - began), "left_out": left_out}, json)
    return 1 if played.breakdowns else 0


def _arms(numbers: list[int]) -> list[arms.Arm]:
    """Arm 6 is measured against arm 5, and so brings it along."""
    if strays := set(numbers) - {arm.number for arm in arms.ARMS}:
        raise InputError(f"there is no arm {min(strays)}; choose from 1 to {len(arms.ARMS)}")
    wanted = {*numbers, *([arms.TWICESHY.number] if arms.MISLED.number in numbers else [])}
    return [arm for arm in arms.ARMS if arm.number in wanted or not wanted]


def _scenarios(playbooks: list[str], quick: bool) -> tuple[list[Scenario], list[str]]:
    """Those that this machine can stage, and why it cannot stage the rest."""
    if playbooks and quick:
        raise InputError("give either playbooks or --quick")
    names = {named("playbook", name, (each.name for each in catalog())) for name in playbooks}
    chosen = [each for each in catalog() if (each.name in names if names else each.quick or not quick)]
    left_out = [why for each in chosen if (why := each.missing())]
    if left_out and (names or len(left_out) == len(chosen)):
        raise InputError("\n".join(left_out))
    for why in left_out:
        _say(f"Left out: {why}")
    return [each for each in chosen if not each.missing()], left_out


def _may_spend(wanted: Sequence[Series], yes: bool) -> bool:
    sizes = {each.name: len(each.tickets) for each in catalog()}
    tickets = sum(sizes[series.playbook] for series in wanted if not series.arm.is_script)
    low, high = (tickets * calls * (_CALL.cost(_MODEL) or 0) for calls in _CALLS_A_TICKET)
    _say(
        f"{tickets:,} tickets will use {_MODEL}. That is likely to cost ${low:,.2f} to ${high:,.2f} at list prices, "
        f"assuming {_CALLS_A_TICKET[0]} to {_CALLS_A_TICKET[1]} calls a ticket of {_CALL.total:,} tokens each. "
        f"Each ticket stops at {Trials().token_budget:,} tokens, but nothing limits the total."
    )
    if not (yes or sys.stdin.isatty()):
        raise InputError("There is no terminal to ask at. Add --yes to accept the cost")
    return yes or typer.confirm("Go on?", err=True)


async def _play(wanted: Sequence[Series]) -> Played:
    task = asyncio.current_task()
    done = count(1)

    def stop() -> None:
        if task and not task.cancelling():
            task.cancel()
            _say("Stopping the staged services. Nothing is scored.")

    def tell(series: Series, played: Played) -> None:
        _say(f"[{next(done)}/{len(wanted)}] {series.playbook}, arm {series.arm.number}: {tally(played)}")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    _say(f"Playing {len(wanted)} series: each is one playbook's tickets under one arm.")
    return await runner.run(wanted, tell)


def _show(played: Played, about: dict[str, object], json: bool) -> None:
    groups = {"tuned_on": False, "held_out": True}
    cards = {name: scores.card([r for r in played.results if r.held_out == held]) for name, held in groups.items()}
    if json:
        shown = {name: card.model_dump(mode="json") for name, card in cards.items()}
        return print_json(about | shown | played.model_dump(mode="json"))
    screen = console()
    screen.print("Brain: {brain}. Seed {seed}. It took {seconds} s. Intervals are 95%.".format_map(about))
    for name, card in cards.items():
        if card.playbooks:
            print_card(screen, name.replace("_", "-").capitalize(), card)
    for each in played.breakdowns:
        screen.print(f"\nNot scored: {each.playbook}, as the benchmark broke down in arm {each.arm}: {each.error}")
    return None


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
