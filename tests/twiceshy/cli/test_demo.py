import asyncio
import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.team import eventually


@pytest.mark.heavy
async def test_the_demo_learns_passes_first_time_asks_for_a_person_and_proposes_a_fix(twiceshy):
    ran = await twiceshy("demo")
    assert ran.code == 0
    assert "".join(re.findall(r"OPS-(\d)  rehearsal", ran.out)) == "11234566"
    assert "".join(re.findall(r"OPS-(\d)  trial", ran.out)) == "12345"
    assert len(re.findall(r"the real service answered ([1-9]\d*) of \1 requests", ran.out)) == 2
    assert re.findall(r"to staging: (.*)", ran.out) == ["deployed", "deployed", "needs a person (oscillation)"]
    assert re.findall(r"\((\w+), pending\): (.*)", ran.out) == [
        ("skill_fix", "In billing's runbook, set the ticket's flags before migrate")
    ]


@pytest.fixture
async def demo_at_a_terminal():
    ours, theirs = pty.openpty()
    demo = subprocess.Popen([sys.executable, "-m", "twiceshy", "demo"], stdin=theirs, stdout=theirs, stderr=theirs)
    screen = bytearray()

    def read():
        with suppress(OSError):
            screen.extend(os.read(ours, 65536))

    asyncio.get_running_loop().add_reader(ours, read)
    yield demo, lambda: screen.decode(errors="ignore")
    demo.terminate()
    await asyncio.to_thread(demo.wait)
    asyncio.get_running_loop().remove_reader(ours)
    os.close(ours)
    os.close(theirs)


@pytest.mark.heavy
@pytest.mark.timeout(300)
async def test_a_person_reads_the_wait_and_resumes_it_in_the_temporal_ui(demo_at_a_terminal):
    demo, screen = demo_at_a_terminal
    await eventually(lambda: "Waiting for your signal" in screen(), 150)
    async with async_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = await browser.new_page(viewport={"width": 1400, "height": 950})
        await page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        await page.goto(re.search(r"http://\S+/user-metadata", screen())[0])

        details = page.locator("iframe").last.content_frame.locator("body")
        await expect(details).to_contain_text("needs a person (oscillation)", timeout=30_000)
        for text in (
            "Why it stopped",
            "Live: migrate = 1.5, deploy = 1.5",
            "no step has run on the real environment",
            "Rehearsal 2",
            "resume: look again",
        ):
            await expect(details).to_contain_text(text)
        if picture := os.environ.get("SCREENSHOT"):
            await page.screenshot(path=picture)

        subprocess.run(re.search(r"(\S+/ops) (real) (add-full-name)", screen()).groups(), check=True)
        await page.get_by_role("button", name="More Actions").click()
        await page.get_by_role("menuitem", name="Send a Signal").click()
        dialog = page.get_by_role("dialog", name="Send a Signal")
        await dialog.get_by_role("button", name="Select a signal").click()
        await page.get_by_role("option", name="resume").click()
        await dialog.locator(".cm-content").fill('"Add the new column by hand first"')
        await dialog.get_by_role("button", name="Submit").click()
        await eventually(lambda: demo.poll() is not None, 60)
    await eventually(lambda: "1.6 to staging: deployed" in screen() and "Add the new column" in screen())
    assert demo.returncode == 0
