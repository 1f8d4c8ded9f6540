"""A real Prometheus, which scrapes one address five times a second and asks for a password."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from tests.support.components import COMPONENTS, free_port

USER = "watcher"
PASSWORD = "open-sesame-42"
_HASHED = "$2b$04$WccbIYdf8y9pAvmh9Ar7buEu5Nik0gc6lb9XspQi7AFDaYzdOmRQq"


@asynccontextmanager
async def prometheus(folder, scraped):
    """Gives its URL. `scraped` is a host and a port."""
    program = COMPONENTS / "prometheus/bin/prometheus"
    if not program.exists():
        pytest.fail("run .ci/install/prometheus")
    job = {"job_name": "shop", "scrape_interval": "200ms", "static_configs": [{"targets": [scraped]}]}
    (folder / "prometheus.json").write_text(json.dumps({"scrape_configs": [job]}))
    (folder / "web.json").write_text(json.dumps({"basic_auth_users": {USER: _HASHED}}))
    address = f"127.0.0.1:{free_port()}"
    options = ("--config.file=prometheus.json", "--web.config.file=web.json", f"--web.listen-address={address}")
    with (folder / "prometheus.log").open("w") as log:
        process = await asyncio.create_subprocess_exec(program, *options, cwd=folder, stderr=log)
    try:
        async with asyncio.timeout(60), httpx.AsyncClient(auth=(USER, PASSWORD)) as http:
            while True:
                with suppress(httpx.HTTPError, ValueError):
                    if (await http.get(f"http://{address}/api/v1/query?query=up")).json()["data"]["result"]:
                        break
                await asyncio.sleep(0.2)
        yield f"http://{address}"
    finally:
        process.kill()
        await process.wait()
