"""Models for tests of the pure rules."""

from datetime import UTC, datetime, timedelta

from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.output import Piece
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.ticket import Ticket

NOW = datetime(2026, 1, 1, tzinfo=UTC)
PLAYBOOK = Playbook.model_validate(
    {
        "environments": {"staging": {"url": "http://127.0.0.1:1"}},
        "flags": {"url": "{url}/flags"},
        "migrate": {"run": ["migrate"]},
        "deploy": {"run": ["deploy"]},
        "steps": {"pause": {"run": ["pause"]}, "drained": {"until": ["drained"]}},
        "params": {
            "wait": {"default": 30, "min": 10, "max": 300},
            "route": {"default": "pooler", "choices": ["pooler", "direct"]},
        },
        "facts": {"migration": ["kind"], "commit": ["commit"]},
        "smoke": {"checks": [{"get": "/healthz", "contains": "{revision}"}]},
    }
)
TICKET = Ticket(id="T-1", playbook="shop", environment="staging", revision="r1")


def rule(text):
    return rules.parse(text, PLAYBOOK)


def failure(output="error: broken", step="migrate", **more):
    return Failure(step=step, headline="exited with code 1", output=output, code=1, **more)


def lesson(text, status="proven", age=0, **more):
    known = {"id": text, "playbook": "shop", "playbook_version": 1, "status": status, "text": text, "why": ""}
    return Lesson(**known | more, rule=rule(text), created_at=NOW - timedelta(days=age))


def situation(*lessons, **more):
    return Situation(run_id="run", ticket=TICKET, playbook=PLAYBOOK, lessons=lessons, **more)


def after_trial(before, failed=None, plan=None):
    """The situation once one more trial has run, by default with the plan that the lessons make."""
    trial = Trial(
        number=len(before.trials) + 1,
        plan=plan or before.plan_with(),
        lessons=tuple(each.id for each in before.binding),
        started_at=NOW,
        failure=failed,
        passed=not failed,
    )
    return before.but(trials=(*before.trials, trial))


def pieces(run_id, *texts, command="c1", first=0, offset=0, ending=""):
    """One command's output. `ending` adds its last piece."""
    known = {"run_id": run_id, "command": command, "heading": f"trial 1: {command}", "started_at": NOW}
    made = []
    for index, text in enumerate((*texts, "") if ending else texts, first):
        made.append(Piece(**known, index=index, offset=offset, text=text, ending="" if text else ending))
        offset += len(text.encode())
    return made
