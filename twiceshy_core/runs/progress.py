"""How far a trial got."""

from typing import Literal

from twiceshy_core.config.steps import SMOKE, WATCH
from twiceshy_core.runs.records import OPEN, Report, Run, Trial

StepState = Literal["done", "failed", "running", "stopped", "planned", "unreached", "skipped", "unknown", "unrehearsed"]


def up_to_date(report: Report) -> Report:
    """A trial's own record is written as it begins and as it ends. In between, or if it never ends, the run's tells."""
    run = report.run

    def updated(trial: Trial) -> Trial:
        if trial.ended_at:
            return trial
        return trial.but(finished=None if trial.rehearsed else run.finished, cut_off=run.status not in OPEN)

    return report.but(trials=tuple(map(updated, report.trials)), rehearsals=tuple(map(updated, report.rehearsals)))


def step_states(trial: Trial, run: Run) -> dict[str, StepState]:
    """Of each step of the plan, the smoke test and any watch. `stopped` is where an interrupted trial was."""
    if not trial.watches:
        return _up_to_smoke(trial, run)
    watched = trial.watches[-1]
    unfinished: StepState = "running" if trial.result == "running" else "stopped"
    state: StepState = "done" if trial.passed else "failed" if watched.result == "failed" else unfinished
    if not watched.is_first_wave:
        return _up_to_smoke(trial.but(passed=True), run) | {WATCH: state}
    if watched.result == "passed":
        return _up_to_smoke(trial, run)
    return _up_to_smoke(trial.but(failure=None), run) | {WATCH: state}


def _up_to_smoke(trial: Trial, run: Run) -> dict[str, StepState]:
    planned = (*trial.plan.steps_to_run(sets_flags=bool(run.ticket.flags)), SMOKE)
    names = tuple(name for name in planned if name not in trial.left_out)
    failed = trial.failure and trial.failure.step
    states: dict[str, StepState]
    if trial.passed:
        states = dict.fromkeys(names, "done")
    elif trial.failure and trial.failure.precheck:  # the step that it is for never began
        states = {name: "done" if name in (trial.finished or ()) else "unreached" for name in names}
    elif failed:
        ahead = names[: names.index(failed)] if failed in names else ()
        done = ahead if trial.finished is None else trial.finished
        states = {name: "failed" if name == failed else "done" if name in done else "unreached" for name in names}
    elif trial.finished is None:
        states = dict.fromkeys(names, "unknown")
    else:
        is_running = trial.result == "running"
        rest = [name for name in names if name not in trial.finished]
        states = dict.fromkeys(trial.finished, "done")
        states |= dict.fromkeys(rest[:1], "running" if is_running else "stopped")
        states |= dict.fromkeys(rest[1:], "planned" if is_running else "unreached")
    states |= dict.fromkeys(trial.left_out, "unrehearsed")
    return {name: states.get(name, "skipped") for name in (*trial.plan.steps, SMOKE)}
