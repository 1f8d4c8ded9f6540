"""Records for the pages to show."""

from urllib.parse import quote

from tests.support.samples import NOW, TICKET
from twiceshy_core.review.findings import Evidence
from twiceshy_core.review.proposals import Backtest, Proposal
from twiceshy_core.runs.records import Question

TOKENS = {role: f"{role}-0123456789abcdef0123456789" for role in ("owner", "editor", "viewer")}


def address(run_id):
    return f"/runs/{quote(run_id, safe='')}"


def stored_run(workspace, id, status="deployed", ticket=TICKET, why="It failed twice.", **more):
    run, _ = workspace.runs.admit(ticket.but(id=id), "shop/staging", again=False)
    questions = (Question(id="q1", reason="no_fix", why=why, at=NOW),) * (status == "needs_human")
    workspace.runs.save(run := run.but(status=status, questions=questions, **more))
    return run


def proposal(id="a1", text="Set the flags first", **more):
    evidence = (Evidence(run_id="shop/staging/T-1@r1", ticket="T-1", trial=1, at=NOW, says=text),)
    backtest = Backtest(verdict="clean", says=text, intercepted=1, examples={"intercepted": evidence})
    known = {"id": id, "review": "r1", "key": id, "kind": "tool_access", "pattern": "human_fix", "playbooks": ("shop",)}
    known |= {"title": text, "rationale": text, "diff": f"+{text}", "support": 1, "confidence": 1, "created_at": NOW}
    return Proposal(**known | more, evidence=evidence, backtest=backtest)
