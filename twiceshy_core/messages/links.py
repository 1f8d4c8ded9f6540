"""Where people are sent to read about a run."""

from urllib.parse import quote

from twiceshy_core.config.settings import Config
from twiceshy_core.runs.records import Run


def run_page(config: Config, run: Run) -> str | None:
    return f"{config.public_url.rstrip('/')}/runs/{quote(run.id, safe='')}" if config.public_url else None
