"""A playbook and a run's trials as Claude is shown them: what bears on a choice, and no more."""

from typing import Any

from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.playbook import Playbook, Step
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import FLAGS
from twiceshy_core.runs.probe_results import bounded
from twiceshy_core.runs.records import Trial

_EVIDENCE = 6000  # characters
_LINE = 400


def of_playbook(playbook: Playbook) -> dict[str, Any]:
    steps = {name: _step(step, playbook, is_own=name in playbook.steps) for name, step in playbook.commands.items()}
    if playbook.flags:
        steps[FLAGS] = {"about": "Sets the ticket's feature flags, or waits for them"}
    params = {
        name: _filled(about=each.about, default=each.usual, range=each.range) for name, each in playbook.params.items()
    }
    return _filled(
        about=playbook.about,
        runbook=playbook.runbook,
        steps=steps,
        params=params,
        facts=list(playbook.facts),
        prechecks={name: each.about for name, each in playbook.prechecks.items() if each.run and each.enabled},
        smoke={
            "checks": [check.get or check.post or "a command" for check in playbook.smoke.checks],
            "within": f"{playbook.smoke.within.total_seconds():g}s",
        },
        watch=playbook.watch and f"{playbook.watch.length.total_seconds():g}s",
        scripts=playbook.scripts and playbook.scripts.model_dump(mode="json"),
    )


def _step(step: Step, playbook: Playbook, *, is_own: bool) -> dict[str, Any]:
    command = step.run or step.until or ()
    call = Call.of(command)
    return _filled(
        about=step.about,
        use=call and call.program,
        command=" ".join(command) if is_own and not step.about else None,  # nothing else says what it does
        params=sorted(names_in(*command) & playbook.params.keys()),
        until=bool(step.until),
        timeout=f"{step.timeout.total_seconds():g}s" if step.until else None,
        temporary=step.temporary,
        approval=step.approval,
        no_undo=bool(step.run and not step.undo),
        each_target=step.each_target,
    )


def of_trial(trial: Trial, *, with_evidence: bool) -> dict[str, Any]:
    shown = _filled(
        number=trial.number,
        plan=str(trial.plan),
        rehearsal=trial.rehearsed,
        steps_not_run=trial.left_out,
    )
    if not (failure := trial.failure):
        return shown
    shown |= _filled(failed_step=failure.step, result=failure.headline, failed_on_targets=failure.targets)
    if failure.precheck:
        shown |= {"precheck": failure.precheck, "steps_run": trial.finished or ()}
    if not trial.rehearsed:
        shown |= {"undone": trial.undone or (), "still_applied": trial.kept}
        shown |= _filled(migrations_applied=[each.name for each in trial.migrations])
    if not with_evidence:
        return shown | _filled(
            output=failure.output and bounded(failure.gist, _LINE), logs=bounded(failure.logged, _LINE)
        )
    return shown | _filled(
        output=bounded(failure.output, _EVIDENCE),
        logs=bounded(failure.new_logs, _EVIDENCE),
        probes={each.name: _filled(about=each.about, printed=each.text) for each in failure.probes},
    )


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or type(value) in (int, float)}
