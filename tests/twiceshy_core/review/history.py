"""A made-up history for reviews to study: one pattern for each kind of proposal, among noise.

workspace = Workspace(path); path holds CONFIG (or `configure(config)` adds its playbooks to yours)
seed(workspace)
"""

import json
from datetime import UTC, datetime, timedelta
from random import Random

from twiceshy_core.learning import rules
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store import tables
from twiceshy_core.workspace import Workspace

PLAYBOOK = {
    "environments": {"staging": {"url": "http://127.0.0.1:1"}},
    "flags": {"url": "{url}/flags"},
    "migrate": {"run": ["true"]},
    "deploy": {"run": ["true", "{boot_timeout}"]},
    "steps": {
        "pause_workers": {"run": ["true"], "undo": ["true"], "temporary": True},
        "drained": {"until": ["true"]},
        "vacuum": {"run": ["true"]},
    },
    "params": {"boot_timeout": {"default": 30, "min": 10, "max": 300}},
    "facts": {"migration": ["echo", "index"], "commit": ["echo", "abc"]},
    "smoke": {"checks": [{"get": "/healthz"}]},
}
CONFIG = {"brain": {"kind": "rules"}, "playbooks": {"billing": PLAYBOOK, "ledger": PLAYBOOK}}
PLANTED = {
    "new_skill": "run pause_workers, then drained, before migrate when migration is index",
    "skill_fix": "In billing's runbook, set the ticket's flags before migrate",
    "instruction_update": "For ledger, set boot_timeout to at least 120 for tickets labelled reindex",
    "tool_access": "Give billing a step for what people keep doing by hand",
}
RUNBOOK = "migrate deploy flags"
_PURGES = ("Purged the CDN cache", "purged CDN cache by hand.", "Had to purge the CDN cache again")
_BLIPS = ("dial tcp 10.0.{}.7:443: i/o timeout", "error: registry answered 503 Service Unavailable (request {})")
_THINGS = ["quota", "certificate", "licence", "checksum", "volume", "hostname", "locale", "symlink", "manifest"]
_DEEDS = ["Raised", "Renewed", "Replaced", "Rebuilt", "Deleted", "Renamed", "Restored"]


def new_workspace(folder, **config):
    (folder / "twiceshy.yaml").write_text(json.dumps(CONFIG | config))
    return Workspace(folder / "twiceshy.yaml", folder / ".twiceshy")


def tried(steps=RUNBOOK, error=None, step="migrate", lessons=(), scripts=(), **params):
    """A trial, which passes unless it has an error."""
    failure = error and Failure(step=step, headline="exited with code 1", output=error, code=1)
    plan = Plan(steps=tuple(steps.split()), params=params, scripts=scripts)
    return {"plan": plan, "failure": failure, "passed": not error, "lessons": lessons}


class Past:
    """Writes runs straight into the store, ten seconds apart, as the workflows would have left them."""

    def __init__(self, workspace, start=None):
        self.workspace = workspace
        self.now = start or datetime.now(UTC) - timedelta(days=30)
        self._digests = {name: workspace.playbook(name).digest for name in workspace.config.playbooks}
        self._rows = {tables.runs: [], tables.trials: [], tables.decisions: []}
        self._number = len(workspace.runs.latest(10_000))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.workspace.database.writing() as connection:
            for table, rows in self._rows.items():
                if rows:
                    connection.execute(table.insert(), rows)
                    rows.clear()

    def run(self, *events, playbook="billing", facts=None, id=None, **fields):
        """Each event is a `tried(...)`, or a person's (verb, note)."""
        self._number += 1
        number = self._number
        status = "aborted"
        ticket = Ticket(
            id=id or f"OPS-{number}", playbook=playbook, environment="staging", revision=f"1.{number}", **fields
        )
        run_id = f"{playbook}/staging/{ticket.id}@{ticket.revision}"
        trials = 0
        facts = {"environment": "staging", **(facts or {}), **{f"label:{each}": "yes" for each in ticket.labels}}
        for index, event in enumerate(events):
            self.now += timedelta(seconds=10)
            if isinstance(event, dict):
                trials = trials + 1
                status = "deployed" if event["passed"] else "aborted"
                times = {"started_at": self.now, "ended_at": self.now, "playbook_digest": self._digests[playbook]}
                self._add(
                    tables.trials,
                    Trial(number=trials, facts=facts, brain="claude", **times, **event),
                    run_id=run_id,
                    number=trials,
                )
            else:
                status = "resolved" if event[0] == "resolve" else status
                decision = Decision(id=f"d{index}", verb=event[0], note=event[1], by="oncall", at=self.now)
                self._add(tables.decisions, decision, run_id=run_id, id=decision.id)
        key = ticket.model_dump(include={"playbook", "environment", "revision"}) | {"ticket": ticket.id.casefold()}
        state = {"attempt": 1, "lock": playbook, "status": status, "started": True, "created_at": self.now}
        self._add(
            tables.runs,
            Run(id=run_id, ticket=ticket, lock=playbook, status=status, doing="It has ended."),
            id=run_id,
            **key,
            **state,
        )
        if len(self._rows[tables.runs]) >= 2000:
            self.__exit__()
        self.trials += trials
        return run_id

    trials = 0

    def _add(self, table, model, **columns):
        self._rows[table].append(columns | {"data": model.model_dump(mode="json")})


def seed(workspace, number=0, *, rounds=6, planted=True, log_lines=0):
    """Each round is 28 tickets in random order. Answers with how many trials it wrote."""
    random = Random(number)
    stories = [*([_index, _index_in_ledger, _flag, _slow_boot, _stale_page] if planted else [])]
    stories += [_blip] * 3 + [_one_off] * 2 + [_nudged, _stubborn, _whim] + [_plain] * 15
    with Past(workspace) as past:
        for _ in range(rounds):
            for story in random.sample(stories, len(stories)):
                facts = {"migration": random.choice(["none", "additive"]), "commit": f"{random.getrandbits(28):07x}"}
                labels = [label for label in ("hotfix", "frontend", "q3") if random.random() < 0.25]
                known = {"playbook": random.choice(["billing", "ledger"]), "facts": facts, "labels": labels}
                events = story(random, known)
                for event in (each for each in events if isinstance(each, dict) and each["failure"]):
                    log = "".join(
                        f"{past.now:%H:%M:%S} INFO job {random.getrandbits(32):x} copied a batch of rows\n"
                        for _ in range(log_lines)
                    )
                    event["failure"] = event["failure"].but(output=log + event["failure"].output, logs=log)
                past.run(*events, **known)
    return past.trials


def _index(random, known, playbook="billing"):
    known["playbook"] = playbook
    known["facts"]["migration"] = "index"
    return [tried("pause_workers drained migrate deploy flags")]


def _index_in_ledger(random, known):
    return _index(random, known, "ledger")


def _flag(random, known):
    flag = f"{random.choice(_THINGS)}_{random.choice(_THINGS)}"
    known |= {"playbook": "billing", "flags": {flag: True}}
    return [tried(error=f"error: refusing to backfill while the flag {flag} is off"), tried("flags migrate deploy")]


def _slow_boot(random, known):
    known |= {"playbook": "ledger", "labels": [*known["labels"], "reindex"]}
    return [
        tried(error=f"error: pod ledger-{random.randrange(9999)} was not ready after 30s", step="deploy"),
        tried(boot_timeout=120),
    ]


def _stale_page(random, known):
    known["playbook"] = "billing"
    stale = tried(error=f"the edge served a stale page (age {random.randrange(999)})", step="smoke")
    return [
        stale,
        dict(stale),
        *random.choice([[("resolve", random.choice(_PURGES))], [("resume", random.choice(_PURGES)), tried()]]),
    ]


def _blip(random, known):
    return [tried(error=random.choice(_BLIPS).format(random.randrange(255)), step="deploy"), tried()]


def _one_off(random, known):
    """Its own error and its own fix."""
    word = "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=8))
    note = f"{random.choice(_DEEDS)} {word}"
    fix = random.choice(
        [
            [("resolve", note)],
            [("abort", note)],
            [tried("vacuum migrate deploy flags")],
            [tried(boot_timeout=random.randrange(31, 300))],
        ]
    )
    return [tried(error=f"error: the {random.choice(_THINGS)} of {word} is invalid"), *fix]


def _nudged(random, known):
    """A person only tells it to try again."""
    down = tried(error="error: the cluster is being upgraded", step="deploy")
    return [down, ("resume", random.choice(["", "try again", "Retry please", "flaky, go ahead"])), tried()]


def _stubborn(random, known):
    """One ticket, run again and again."""
    known |= {"id": "OPS-STUBBORN", "playbook": "ledger"}
    return [tried(error="error: bloat in table entries"), tried("vacuum migrate deploy flags")]


def _whim(random, known):
    """Claude adds steps that nothing needed."""
    return [tried(random.choice(["migrate vacuum deploy flags", "migrate deploy drained vacuum flags"]))]


def _plain(random, known):
    return [tried()]


def flag_trap(past, times, **more):
    for _ in range(times):
        past.run(tried(error="error: the flag v2 is off"), tried("flags migrate deploy"), flags={"v2": True}, **more)


def plain(past, times, steps=RUNBOOK, lessons=(), **more):
    for _ in range(times):
        past.run(tried(steps, lessons=lessons), **more)


def learned(workspace, rule, id="abc123", **more):
    known = {"playbook": "billing", "playbook_version": 1, "status": "proven", "text": "It failed.", "why": "proven"}
    parsed = rule and rules.parse(rule, workspace.playbook("billing"))
    lesson = Lesson(**known | {"created_at": datetime.now(UTC)} | more, id=id, rule=parsed)
    workspace.lessons.save([lesson])
    return lesson


def afterwards(workspace):
    """For runs that come after whatever a test has just done."""
    return Past(workspace, datetime.now(UTC))
