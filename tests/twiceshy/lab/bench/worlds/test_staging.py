import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from twiceshy.lab.bench.worlds import Servers, catalog, servers, stage

ABANDONED = """
import sys
from pathlib import Path
from twiceshy.lab.bench.worlds import Servers, catalog, stage

scenario = next(it for it in catalog() if "pgbouncer" in it.needs)
with Servers() as servers, stage(scenario, Path(sys.argv[1]), 1, servers) as staging:
    staging.prepare(0)
    print("staged", flush=True)
    sys.stdin.read()
"""


def descendants(pid):
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [each for child in children for each in (child, *descendants(child))]


def runs(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.heavy
def test_a_killed_benchmark_leaves_no_process(tmp_path):
    command = [sys.executable, "-c", ABANDONED, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        assert runner.stdout.readline() == b"staged\n"
        started = descendants(runner.pid)
        runner.kill()
    assert len(started) >= 5  # an instance, and two servers with their shells
    while any(map(runs, started)):
        time.sleep(0.05)


@pytest.mark.heavy
def test_a_seed_decides_the_tickets(tmp_path):
    def cases(seed):
        with stage(next(it for it in catalog() if it.quick), tmp_path, seed, Servers()) as staging:
            return [staging.prepare(n) for n in range(5)]

    assert cases(1) == cases(1) != cases(2)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setattr(servers, "find", lambda program: None if program == "pgbouncer" else program)
    assert {it.missing() for it in catalog() if "pgbouncer" not in it.needs} == {None}
    pooled = next(it for it in catalog() if "pgbouncer" in it.needs)
    assert pooled.missing() == f"{pooled.name} needs pgbouncer. On Debian: apt-get install pgbouncer"
