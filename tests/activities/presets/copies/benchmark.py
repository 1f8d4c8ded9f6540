"""What rehearsing costs beside a bare copy: python -m tests.activities.presets.copies.benchmark [MEGABYTES [ROUNDS]]

A rehearsal is timed whole, as its run records it: making the copy, one Alembic migration, and destroying the copy.
The bare pipe is timed alone, into an empty database. The two take turns. Run it on a quiet machine.
"""

import asyncio
import os
import re
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psycopg

from tests.activities.presets.shops import AlembicShop
from tests.support.postgres import Postgres
from tests.support.team import Team
from twiceshy.engine.connection import connected
from twiceshy_core.workspace import Workspace

_TABLES = 4
_ROWS_A_MEGABYTE = 3650
_TABLE = """
CREATE TABLE lines{number} AS SELECT id, (id * 7919::bigint) % 50000 AS customer, now() - id * interval '1s' AS at,
  md5(id::text) AS token, repeat(md5((-id)::text), 3) AS note FROM generate_series(1, {rows}) id;
ALTER TABLE lines{number} ADD PRIMARY KEY (id);
CREATE INDEX ON lines{number} (customer);
CREATE UNIQUE INDEX ON lines{number} (token)
"""
_PIPES = {"pg_dump -Fc | pg_restore": "", "pg_dump -Fc -Z0 | pg_restore": "-Z0"}


def _bare(server, real, options):
    copy = server.new_database()
    server.query("CHECKPOINT")
    began = time.perf_counter()
    pipe = f"pg_dump -Fc {options} -d {real} | pg_restore --exit-on-error -d {copy}"
    subprocess.run(["bash", "-o", "pipefail", "-c", pipe], check=True)
    seconds = time.perf_counter() - began
    server.query(f"DROP DATABASE {copy.rpartition('/')[2]}")
    return seconds


def _resident():
    return int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


async def _rehearse(team, number):
    """Its seconds, and this process's megabytes throughout. The worker runs in this process."""
    team.service.release(f"1.{number}", **{f"m{n}": f"sql('ALTER TABLE lines0 ADD c{n} text')" for n in range(number)})
    run = asyncio.create_task(team.run(number, revision=f"1.{number}"))
    memory = []
    while not run.done():
        memory.append(_resident())
        await asyncio.wait([run], timeout=0.1)
    report = run.result()
    assert report.run.status == "deployed", report.run.question
    (rehearsal,) = report.rehearsals
    return (rehearsal.ended_at - rehearsal.started_at).total_seconds(), memory


def _fill(real, rows):
    with psycopg.connect(real, autocommit=True) as connection:
        for number in range(_TABLES):
            connection.execute(f"DROP TABLE IF EXISTS lines{number}; {_TABLE.format(number=number, rows=rows)}")
        connection.execute("VACUUM ANALYZE")
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0] / 1e6


async def _compare(folder, server, megabytes, rounds):
    real = server.new_database()
    os.environ["SHOP_DATABASE"] = real.replace("postgresql:", "postgresql+psycopg:")
    shop = AlembicShop(folder)
    shop.staging |= {"vars": {"database": "$SHOP_DATABASE"}, "rehearsal": {"use": "postgres"}}
    shop.playbook["migrate"] |= {"env": {"DATABASE_URL": "{database}"}, "tool": [sys.executable, "-m", "alembic"]}
    shop.save()
    async with connected(Workspace(shop.config_path)) as engine:
        team = Team(shop, engine)
        _fill(real, 1)
        fixed, small = await _rehearse(team, 1)
        size = await asyncio.to_thread(_fill, real, megabytes * _ROWS_A_MEGABYTE // _TABLES)
        bare = {name: [] for name in _PIPES}
        rehearsals = []
        for number in range(2, rounds + 2):
            for name, options in _PIPES.items():
                bare[name].append(await asyncio.to_thread(_bare, server, real, options))
            rehearsals.append(await _rehearse(team, number))
        await team.stop_worker()
    whole = median(seconds for seconds, _ in rehearsals)
    print(f"{size:.0f} MB, the median of {rounds}: a rehearsal takes {whole:.1f} s ({fixed:.1f} s with empty tables)")
    for name, each in bare.items():
        print(f"{name} takes {median(each):.1f} s, so a rehearsal is {whole / median(each):.2f} times as long")
    peak = max(max(memory) for _, memory in rehearsals)
    print(f"The worker's memory: at most {max(small):.0f} MB with empty tables, and {peak:.0f} MB with full ones")


def main(megabytes=1000, rounds=3):
    with TemporaryDirectory() as folder, closing(Postgres(fsync=True)) as server:
        server.start()
        asyncio.run(_compare(Path(folder), server, megabytes, rounds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
