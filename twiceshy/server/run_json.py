"""A run as JSON, for the API and for `--json`. Its keys are public."""

from typing import Any

from twiceshy_core.holds import Hold
from twiceshy_core.plans import Plan
from twiceshy_core.runs import Report, Trial


def as_json(report: Report) -> dict[str, Any]:
    run, question = report.run, report.run.question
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
        "requester": run.requester or None,
        "promoted_from": run.promotion and run.promotion.source,
        "lock": lock_json(run.hold),
        "live": run.live,
        "proposed": run.proposed and _plan(run.proposed),
        "model_calls": report.usage.calls,
        "tokens": report.usage.tokens,
        "cost_usd": report.usage.cost,
        "fallback": run.fallback,
        "trials": [_trial(trial) for trial in report.trials],
        "decisions": [
            each.model_dump(mode="json", include={"verb", "note", "by", "refusal", "at"}) for each in report.decisions
        ],
    }


def lock_json(hold: Hold | None) -> dict[str, Any] | None:
    return hold.model_dump(mode="json", include={"by", "why", "since", "until"}) if hold else None


def _plan(plan: Plan) -> dict[str, Any]:
    scripts = {"scripts": {script.name: script.text for script in plan.scripts}} if plan.scripts else {}
    return {"plan": plan.steps, "params": plan.params, **scripts}


def _trial(trial: Trial) -> dict[str, Any]:
    shown = _plan(trial.plan) | {"brain": trial.brain, "passed": trial.passed}
    if failure := trial.failure:
        shown |= {"failed_step": failure.step, "error": failure.error, "logs": failure.logs, "lesson": trial.lesson}
    return shown
