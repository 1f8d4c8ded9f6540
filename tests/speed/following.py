"""How long a step's line takes to reach `logs --follow` through a server: python -m tests.speed.following [LINES]

Each line holds the time at which it was printed. Set TWICESHY_STORE_URL and TEMPORAL_ADDRESS to measure with those.
"""

import asyncio
import json
import os
import secrets
import sys
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

from tests.speed import site
from tests.support.components import free_port


async def _measure(folder, url, lines):
    # It waits for the follower, and prints at uneven times so that no poll keeps step with it.
    script = "until [ -f go ]; do sleep 0.1; done; "
    script += f"for i in $(seq {lines}); do date +at=%s.%N; sleep 0.$((i % 7))3; done"
    config = site.workspace(folder, url, migrate={"run": ["sh", "-c", script], "timeout": "1h"}).config_path
    users = {"ci": {"role": "editor", "token_env": "TWICESHY_TOKEN"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | {"users": users}))
    ticket = site.ticket().but(id=f"FOLLOW-{secrets.token_hex(4)}")
    (folder / "ticket.json").write_text(ticket.model_dump_json(exclude_defaults=True))
    port = free_port()
    here = os.environ | {"TWICESHY_TOKEN": secrets.token_hex(32)}
    away = here | {"TWICESHY_SERVER": f"http://127.0.0.1:{port}"}

    def start(*words, **options):
        return asyncio.create_subprocess_exec(sys.executable, "-m", "twiceshy", *words, cwd=folder, **options)

    server = await start("serve", "--port", str(port), env=here, stdout=DEVNULL, stderr=PIPE)
    try:
        await server.stderr.readuntil(b"Listening on")
        await (await start("submit", "ticket.json", env=away, stdout=DEVNULL)).wait()
        follower = await start("logs", ticket.id, "--follow", env=away, stdout=PIPE)
        await follower.stdout.readline()
        (folder / "go").touch()
        delays = [time.time() - float(line[3:]) async for line in follower.stdout if line.startswith(b"at=")]
        await follower.wait()
    finally:
        server.terminate()
        await server.communicate()
    assert len(delays) == lines
    print(f"{lines} lines: median {median(delays):.2f} s, slowest {max(delays):.2f} s")


async def _main(lines):
    async with site.serving() as url:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            await _measure(Path(folder), url, lines)


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1]) if sys.argv[1:] else 100))
