"""Runs `twiceshy deploy` for the GitHub Action, and writes the step's outputs and the job's summary."""

import html
import json
import os
import secrets
import subprocess
import sys
from collections import deque
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

_WAITS = 3  # the exit code of a run that waits for a person
_KEPT_LINES = 100
_KEPT_CHARACTERS = 1000  # of a line, so that the summary stays within GitHub's 1 MiB
_HEADINGS = {0: "Deployed", 2: "Refused", _WAITS: "Waiting for a person"}


def main() -> int:
    if not os.environ.get("TWICESHY_SERVER", "").strip():  # or a config in the checkout would be run on the runner
        print("::error::The input `server` is empty. Give the address of your twiceshy server.")
        return 2
    code, run, said = _deploy()
    _append("GITHUB_STEP_SUMMARY", _summary(code, run, said))
    if run:  # none of these can hold a line break
        _append("GITHUB_OUTPUT", f"status={run['status']}\nticket={run['ticket']}\nworkflow-id={run['workflow_id']}\n")
    return 0 if code == _WAITS and _input("pass_if_waiting").lower() == "true" else code


def _deploy() -> tuple[int, dict[str, Any], str]:
    options = [f"--id={_input('id')}", f"--description={_input('description')}"]
    for option in ("flag", "label"):
        options += [f"--{option}={line}" for line in _input(f"{option}s").splitlines() if line.strip()]
    what = map(_input, ("playbook", "environment", "revision"))
    command = [sys.executable, "-I", "-X", "utf8", "-m", "twiceshy", "deploy", "--json", *options, "--", *what]
    said: deque[str] = deque(maxlen=_KEPT_LINES)
    resume = secrets.token_hex()
    print(f"::stop-commands::{resume}", flush=True)  # a failed step's output must not give the runner commands
    with TemporaryFile() as output:
        with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, encoding="utf-8") as process:
            for line in process.stderr or ():
                print(line, end="", flush=True)
                said.append(line.rstrip()[:_KEPT_CHARACTERS])
        print(f"::{resume}::", flush=True)
        output.seek(0)
        return process.returncode, json.loads(output.read() or "{}"), "\n".join(said)


def _summary(code: int, run: dict[str, Any], said: str) -> str:
    """Within <pre>, GitHub reads no Markdown and makes no links or mentions."""
    heading = _HEADINGS.get(code, "Not deployed" if run else "Failed")
    return f"### twiceshy: {heading}\n\n<pre>{html.escape(said)}</pre>\n"


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    sys.exit(main())
