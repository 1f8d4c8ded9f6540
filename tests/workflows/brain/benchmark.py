"""The size of all that Claude is sent for a fixed set of tickets: pytest -s tests/workflows/brain/benchmark.py

The answers are scripted, and call no reading tool. So this counts twiceshy's requests, and says nothing of Claude.
"""

import json
import re
from collections import Counter

import pytest

from tests.support.anthropic import answer, plan
from tests.support.service import step

LOG = "".join(f"INFO [web.1] GET /invoices/{number} 200 in {number % 40} ms\n" for number in range(100, 130))
ERRORS = {
    "lock timeout": ("error: canceling statement due to lock timeout", "pause_workers before migrate"),
    "OOMKilled": ("error: the container was OOMKilled at its memory limit", "memory_mb >= 1024"),
    "secret": ("error: the secret STRIPE_KEY is not set", ""),
}
STEPS = {
    "pause_workers": ("Stops the background workers, which hold locks on the tables", {"temporary": True}),
    "warm_cache": ("Fills the cache, so that the first requests are quick", {}),
    "registry_login": ("Signs in to the image registry again", {}),
    "reset_database": ("Drops the database and loads its fixtures", {"approval": True}),
}
TICKETS = [  # the migration's kind, a description, and the fault that arrives with it
    ("none", "", None),
    ("additive", "", "lock timeout"),
    ("additive", "", None),
    ("none", "Shows the due date on an invoice.", None),
    ("none", "", None),
    ("destructive", "Drops the column invoices.note.", "OOMKilled"),
    ("additive", "", None),
    ("none", "", None),
    ("none", "", None),
    ("additive", "", "secret"),
]


class Script(list):
    """Hands back the plan that it is given, and knows the fix for each error."""

    def __init__(self, requests):
        super().__init__([None])
        self._requests = requests

    def pop(self, _):
        asked = self._requests[-1]["messages"][0]["content"][0]["text"]
        if given := re.search(r"lessons applied is: ([\w →]+)(?:\((\w+)=(\d+)\))?", asked):
            return plan(given[1].replace("→", ""), **({given[2]: given[3]} if given[2] else {}))
        trials = asked.partition('<data name="trials">')[2].partition("</data>")[0]
        quote, rule = next((quote, rule) for quote, (error, rule) in ERRORS.items() if error in trials)
        text = f'{"migrate" if "migrate" in rule else "deploy"} failed with "{quote}". Next time, {rule}.'
        return answer(verdict="lesson" if rule else "hand_over", text=text, rule=rule)


@pytest.mark.timeout(900)
async def test_the_size_of_the_requests(claude, team, service):
    service.playbook |= {
        "about": "The billing service",
        "steps": {name: step(name, about=about, **more) for name, (about, more) in STEPS.items()},
        "params": {"memory_mb": {"about": "The memory limit", "default": 512, "min": 256, "max": 4096}},
        "facts": {"migration": ["./ops", "read", "kind"]},
        "logs": ["./ops", "read", "log"],
        "probes": {"live": {"about": "The live revision", "run": ["./ops", "read", "deploy"]}},
    }
    service.playbook["deploy"]["run"].append("{memory_mb}")
    service.playbook["smoke"]["within"] = "30s"
    service.config["brain"]["reuse_plans"] = True
    claude.script = Script(claude.requests)
    faults = {
        "lock timeout": ("run-migrate", "grep -qs on state/pause_workers"),
        "OOMKilled": ("run-deploy", "tail -1 ledger | grep -q 1024"),
        "secret": ("run-deploy", "false"),
    }
    service.put(lines=LOG)
    for number, (kind, description, fault) in enumerate(TICKETS, 1):
        service.put(kind=kind, log="")
        if fault:
            hook, unless = faults[fault]
            service.fail(hook, ERRORS[fault][0], unless=f"{{ cp state/lines state/log; {unless}; }}")
        run = (await team.run(number, description=description)).run
        assert (run.status, run.fallback) == ("needs_human" if fault == "secret" else "deployed", None)

    calls = Counter()
    characters = Counter()
    for request in claude.requests:
        task = "reflect" if "output_config" in request else "plan"
        calls[task] += 1
        characters[task] += len(json.dumps(request, ensure_ascii=False))
    print(f"\n{len(TICKETS)} tickets: calls {dict(calls)}, characters {dict(characters)}, {characters.total()} in all")
