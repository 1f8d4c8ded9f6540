"""A run as JSON, for the API and for `--json`. Its keys are public."""

from typing import Any

from twiceshy_core.messages.evidence import next_command
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.migrations import MEASURES, Migration
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Cause, Report, Retest, Risk, Run, Trial
from twiceshy_core.runs.watches import Track, Watched

_OF_A_DECISION = {"verb", "note", "by", "refusal", "override", "at"}


def as_json(report: Report) -> dict[str, Any]:
    run = report.run
    question = report.run.question
    return {
        "ticket": run.ticket.id,
        "workflow_id": run.id,
        "playbook": run.ticket.playbook,
        "environment": run.ticket.environment,
        "revision": run.ticket.revision,
        "status": run.status,
        "reason": question and question.reason,
        "question": question and question.id,
        "detail": question.why if question else run.doing,
        "cause": _cause(question.cause, run) if question and question.cause else None,
        "requester": run.requester or None,
        "promoted_from": run.promotion and run.promotion.source,
        "rollback": run.rollback and {"passed_in": run.rollback.source, "warning": run.rollback.warning or None},
        "lock": lock_json(run.hold),
        "live": run.live,
        "live_at": run.live_at and run.live_at.isoformat(),
        "skipped_targets": run.skipped,
        "applied": run.applied,
        "migrations": [each.name for each in run.migrations],
        "proposed": run.proposed and _plan(run.proposed),
        "risk": risk_json(run.risk) if run.risk and run.proposed else None,
        "prechecks": [each.model_dump(include={"name", "result", "cause"}) for each in run.prechecks],
        "model_calls": report.usage.calls,
        "tokens": report.usage.tokens,
        "cost_usd": report.usage.cost,
        "fallback": run.fallback,
        "incident": run.incident,
        "trials": [_trial(trial) for trial in report.trials],
        "rehearsals": [_trial(trial) for trial in report.rehearsals],
        "retest": run.retest and _retest(run.retest),
        "decisions": [each.model_dump(mode="json", include=_OF_A_DECISION) for each in report.decisions],
    }


def lock_json(lock: Lock | None) -> dict[str, Any] | None:
    return lock.model_dump(mode="json", include={"by", "why", "since", "until"}) if lock else None


def risk_json(risk: Risk) -> dict[str, Any]:
    """`pending` and `ahead` are null where no preset could list them."""
    database = risk.database if risk.database and not risk.database.unreadable else None
    return {
        "live": risk.live,
        "pending": database and [_migration(each) for each in database.pending],
        "ahead": database and [_migration(each) for each in database.ahead],
        "backups": risk.backups,
        "incidents": risk.incidents,
        "squawk": risk.squawk and risk.squawk.model_dump(),
    }


def _cause(cause: Cause, run: Run) -> dict[str, str]:
    return {"likely": cause.likely, "evidence": cause.evidence, "next": next_command(cause, run)}


def _migration(migration: Migration) -> dict[str, Any]:
    measures = MEASURES if migration.seconds is not None else ()
    return migration.model_dump(include={"name", "kind", "drops", "reversible", *measures})


def _plan(plan: Plan) -> dict[str, Any]:
    scripts = {"scripts": {script.name: script.text for script in plan.scripts}} if plan.scripts else {}
    return {"plan": plan.steps, "params": plan.params, **scripts}


def _watch(watched: Watched, trial: Trial) -> dict[str, Any]:
    unfinished = "running" if trial.result == "running" else "cut_short"
    return {
        "after": "first_wave" if watched.is_first_wave else "smoke",
        "result": unfinished if watched.result == "unfinished" else watched.result,
        "seconds": watched.length.total_seconds(),
        "seconds_watched": round(watched.watched_for.total_seconds(), 2),
        "checks": [_track(each) for each in watched.tracks],
    }


def _track(track: Track) -> dict[str, Any]:
    return {
        "check": track.label,
        "max": track.ceiling,
        "min": track.floor,
        "before": track.value(track.before),
        "last": track.value(track.last),
        "was_failing": bool(track.was_failing),
        "samples": track.samples,
        "bad": track.bad,
        "no_data": track.missing,
    }


def _retest(retest: Retest) -> dict[str, Any]:
    trial = retest.trial
    return _plan(trial.plan) | {
        "without": str(retest.rule),
        "left_out": trial.left_out,
        "result": trial.result,
        "error": trial.failure.error if trial.failure else retest.problem or None,
    }


def _trial(trial: Trial) -> dict[str, Any]:
    shown = _plan(trial.plan) | {"brain": trial.brain, "passed": trial.passed}
    shown |= {"migrations": [_migration(each) for each in trial.migrations], "tolerated": trial.tolerated}
    if trial.watches:
        shown["watches"] = [_watch(each, trial) for each in trial.watches]
    if trial.rehearsed:
        shown["left_out"] = trial.left_out
        shown["breaks_live"] = trial.breaks_live or None
    if trial.result in ("running", "interrupted"):
        shown |= {"finished": trial.finished}
    if failure := trial.failure:
        shown |= {"undone": trial.undone, "kept": trial.kept, "failed_targets": failure.targets}
        shown |= {"failed_step": failure.step, "error": failure.error, "logs": failure.logs, "lesson": trial.lesson}
        shown |= {"precheck": failure.precheck, "probes": [each.model_dump() for each in failure.probes]}
    return shown
