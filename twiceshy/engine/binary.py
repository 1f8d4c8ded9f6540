"""Finds or installs the `temporal` program that the embedded engine runs."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from twiceshy_core.file_locks import lock

_ADVICE = (
    "twiceshy needs the Temporal CLI, and could not install it. Put `temporal` on PATH (`brew install temporal`, "
    "or see https://docs.temporal.io/cli), or set TEMPORAL_ADDRESS to a server of your own."
)


class EngineError(Exception):
    """Temporal cannot be used. The message says what to do."""


async def temporal_binary() -> Path:
    if found := shutil.which("temporal"):
        return Path(found)
    cache = user_cache_path("twiceshy")
    with await asyncio.to_thread(lock, cache / "install.lock"):
        if binary := _cached(cache):
            return binary
        print(f"Installing the Temporal CLI into {cache}, once ...", file=sys.stderr)
        problems = []
        for install in (_from_conda_forge, _through_the_sdk):
            problems.append(await install(cache))
            if binary := _cached(cache):
                return binary
    raise EngineError("\n".join([_ADVICE, *filter(None, problems)]))


def _cached(cache: Path) -> Path | None:
    found = [*cache.glob("conda/bin/temporal"), *sorted(cache.glob("temporal-sdk-*"), reverse=True)]
    return next((path for path in found if path.suffix != ".downloading"), None)


async def _from_conda_forge(cache: Path) -> str | None:
    if not shutil.which("micromamba"):
        return None
    command = ["micromamba", "create", "-yq", "-p", str(cache / "conda"), "--override-channels", "-c", "conda-forge"]
    ended = await asyncio.to_thread(subprocess.run, [*command, "temporalio-cli"], capture_output=True, text=True)
    return f"micromamba: {ended.stderr.strip()[-300:]}"


async def _through_the_sdk(cache: Path) -> str | None:
    """The SDK downloads only on the way to starting a server."""
    from temporalio.testing import WorkflowEnvironment  # slow to import

    try:
        await (await WorkflowEnvironment.start_local(download_dest_dir=str(cache))).shutdown()
    except RuntimeError as error:
        return f"download: {str(error)[:300]}"
    return None
