"""Plays YAML cases through the real lifecycle and stop rules, with no server and no commands.

Run `python -m tests.twiceshy_core.brains.diagnosis.simulation [-v] FILE_OR_DIR...`.
"""

import argparse
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import yaml

from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning import lifecycle
from twiceshy_core.runs import stops
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probe_results import ProbeResult
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.ticket import Ticket

CAP = 4
PREVIOUS = "r100"
EXPECTATIONS = ("learns", "first_try", "retries", "hands_over")
_START = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass
class Outcome:
    case: str
    expect: str
    ending: str = "not reached"
    """`deployed`, `approval` or a stop rule's name."""
    right: bool = False
    trials: tuple = ()
    insights: list = field(default_factory=list)
    strays: list = field(default_factory=list)
    """Mutating steps that ran though no ticket of the case needs them."""


def playbook_of(case):
    def step(declared):
        kind = declared.get("kind", "run")
        shape = {"until": ["true"]} if kind == "wait" else {"run": ["true"], "undo": ["true"]}
        flags = {"temporary": kind == "temporary", "approval": declared.get("approval", False)}
        return {"about": declared["about"], **shape, **flags}

    def param(declared):
        choices = {"choices": [str(each) for each in declared["choices"]]} if "choices" in declared else {}
        return declared | {"default": str(declared["default"])} | choices

    return Playbook.model_validate(
        {
            "environments": {"staging": {"url": "http://127.0.0.1"}},
            "plan": case.get("plan", ["migrate", "deploy", "flags"]),
            "flags": {"url": "{url}/flags"},
            "migrate": {"run": ["true"]},
            "deploy": {"run": ["true"]},
            "steps": {name: step(each) for name, each in case.get("steps", {}).items()},
            "params": {name: param(each) for name, each in case.get("params", {}).items()},
            "facts": {name: ["true"] for ticket in case["tickets"] for name in ticket.get("facts", {})},
            "smoke": {"checks": [{"get": "/healthz"}]},
        }
    )


def play(case):
    """One outcome a ticket. A ticket that waits for a person holds up the rest."""
    playbook = playbook_of(case)
    lessons = ()
    faults = []
    clock = count()
    outcomes = [Outcome(case["name"], ticket["expect"]) for ticket in case["tickets"]]
    needed = {*playbook.runbook, "flags", SMOKE} | {
        word
        for ticket in case["tickets"]
        if ticket["faults"] != "same"
        for fault in ticket["faults"]
        for condition in fault.get("unless", [])
        for word in condition.split()
    }
    for number, (ticket, outcome) in enumerate(zip(case["tickets"], outcomes, strict=True), 1):
        faults = faults if ticket["faults"] == "same" else ticket["faults"]
        flags = ticket.get("flags", {})
        situation = Situation(
            run_id=f"run-{number}",
            ticket=Ticket(id=f"T-{number}", playbook="app", environment="staging", revision="r101", flags=flags),
            playbook=playbook,
            facts={"environment": "staging"} | ticket.get("facts", {}),
            flags={key: not wanted for key, wanted in flags.items()},
            lessons=lessons,
        )
        situation, ran = _run(situation, faults, outcome, clock)
        lessons = tuple(lesson for lesson in situation.lessons if lesson.status == "proven")
        outcome.trials = situation.trials
        outcome.strays = [step for step in ran if step not in needed and playbook.steps.get(step, playbook.deploy).run]
        deployed = outcome.ending == "deployed"
        outcome.right = {
            "learns": deployed,
            "first_try": deployed and len(outcome.trials) == 1,
            "retries": deployed and not lessons,
            "hands_over": outcome.ending not in ("deployed", "approval"),
        }[outcome.expect]
        if not deployed:
            break
    return outcomes


def _run(situation, faults, outcome, clock):
    attempts = Counter()
    ran = []
    proposal = lifecycle.propose(situation)
    while True:
        plan = proposal.plan
        now = _START + timedelta(minutes=next(clock))
        if any(step.approval for name, step in situation.playbook.steps.items() if name in plan.steps):
            outcome.ending = "approval"
            return situation, ran
        failure = _attempt(plan, situation.playbook, faults, attempts, ran)
        trial = Trial(
            number=len(situation.trials) + 1,
            plan=plan,
            lessons=tuple(lesson.id for lesson in proposal.lessons),
            overridden=proposal.overridden,
            started_at=now,
            passed=not failure,
            failure=failure,
        )
        situation = situation.but(trials=(*situation.trials, trial))
        if not failure:
            outcome.ending = "deployed"
            return situation.knowing(*lifecycle.after_pass(situation)), ran
        reflection = lifecycle.after_failure(situation, diagnose, now)
        outcome.insights.append(reflection.insight)
        situation = situation.knowing(*reflection.changed)
        if stop := stops.stop_rule(situation, reflection, CAP):
            outcome.ending = stop.reason
            return situation, ran
        proposal = reflection.proposal


def _attempt(plan, playbook, faults, attempts, ran):
    """The trial's failure, if it has one. The first fault that matches wins."""
    for step in (*plan.steps, SMOKE):
        ran.append(step)
        attempts[step] += 1
        for fault in faults:
            cured = "unless" in fault and all(_holds(each, plan, playbook) for each in fault["unless"])
            if fault["at"] == step and not cured and attempts[step] <= fault.get("times", attempts[step]):
                return _failure(fault)
    return None


def _holds(condition, plan, playbook):
    left, op, right = condition.split(maxsplit=2)
    if op == "before":
        steps = (*plan.steps, SMOKE)
        return right in steps and left in steps[: steps.index(right)]
    value = plan.value(left, playbook)
    if op == "=":
        return str(value) == right
    return float(value) >= float(right) if op == ">=" else float(value) <= float(right)


def _failure(fault):
    said = {"step": fault["at"], "output": fault["error"], "logs": fault.get("logs", "")}
    said["probes"] = tuple(ProbeResult(name=name, output=text) for name, text in fault.get("probes", {}).items())
    if fault["at"] != SMOKE and fault.get("kind") == "timeout":
        return Failure(**said, headline="timed out after 600s", kind="timeout")
    if fault["at"] != SMOKE:
        return Failure(**said, headline="exited with code 1", code=1)
    status = fault.get("status", 503)
    kind = fault.get("kind", "old_revision" if re.search(rf"\b{PREVIOUS}\b", fault["error"]) else "error")
    return Failure(**said, headline=f"GET /healthz answered {status}", code=status, kind=kind)


def play_all(paths):
    files = [file for path in paths for file in (sorted(path.glob("*.yaml")) if path.is_dir() else [path])]
    return [outcome for file in files for case in yaml.safe_load(file.read_text()) for outcome in play(case)]


def tallies(outcomes):
    parts = [
        f"{expect} {sum(each.right for each in some)}/{len(some)}"
        for expect in EXPECTATIONS
        if (some := [each for each in outcomes if each.expect == expect])
    ]
    strays = sum(len(each.strays) for each in outcomes)
    approvals = sum(each.ending == "approval" for each in outcomes)
    return ", ".join([*parts, f"stray steps {strays}", f"approval steps proposed {approvals}"])


def main():
    parser = argparse.ArgumentParser(description="Score the rules brain on YAML cases.")
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_DIR")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each miss")
    arguments = parser.parse_args()
    outcomes = play_all(arguments.paths)
    for each in outcomes:
        if arguments.verbose and each.ending != "not reached" and (each.strays or not each.right):
            print(f"{each.case}: expected {each.expect}, saw {each.ending}; strays {each.strays}")
            for trial, insight in zip(each.trials, [*each.insights, None], strict=False):
                print(f"  {trial.plan}: {(insight.rule or insight.text) if insight else 'passed'}")
    print(tallies(outcomes))


if __name__ == "__main__":
    main()
