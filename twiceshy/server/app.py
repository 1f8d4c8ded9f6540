"""The web server."""

import asyncio
import sys

import uvicorn
from fastapi import FastAPI

from twiceshy.desk import Desk
from twiceshy.server import slack
from twiceshy.server.access import Access
from twiceshy.server.pages import site


def build(desk: Desk, access: Access) -> FastAPI:
    app = FastAPI(title="twiceshy", docs_url=None, redoc_url=None)
    app.include_router(slack.router(desk))
    site.add_to(app, desk, access)
    return app


async def serve(desk: Desk, host: str, port: int) -> None:
    """Until cancelled."""
    access = Access(desk)
    if access.first_token:
        print(f"Sign in at {site.sign_in_link(f'http://{host}:{port}', access.first_token)}", file=sys.stderr)
    server = uvicorn.Server(uvicorn.Config(build(desk, access), host, port, log_config=None, access_log=False))
    await asyncio.gather(server.serve(), slack.listen(desk))
