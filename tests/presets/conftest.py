import os
import subprocess

import pytest


@pytest.fixture
def git(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "developer")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "developer@example.com")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def run(folder, script):
        for line in script.split(";"):
            subprocess.run(["git", *line.split()], cwd=folder, check=True, capture_output=True)

    return run
