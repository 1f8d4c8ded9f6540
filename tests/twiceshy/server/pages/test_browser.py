"""A real browser, against `twiceshy serve`."""

import asyncio
import re
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.components import free_port
from tests.support.service import step
from tests.twiceshy.server.pages.samples import TOKENS, address
from tests.twiceshy_core.review import history
from twiceshy_core.workspace import Workspace

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]
expect.set_options(timeout=45_000)


@pytest.fixture
async def page():
    """It is as wide as a phone, and must end without sideways scrolling or a breach of the content policy."""
    async with async_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = await browser.new_page(viewport={"width": 360, "height": 740}, ignore_https_errors=True)
        messages = []
        page.on("console", lambda message: messages.append(message.text))
        yield page
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        assert not [text for text in messages if "Content Security Policy" in text]


@asynccontextmanager
async def serving(twiceshy, greeting):
    """Gives the address that the server prints after `greeting`."""
    server = await twiceshy.start("serve", "--port", free_port())
    printed = ""
    while not (found := re.search(rf"{greeting} (\S+)", printed)):
        line = await server.stderr.readline()
        assert line, printed
        printed += line.decode()
    finished = asyncio.create_task(server.communicate())
    try:
        yield found[1]
    finally:
        server.terminate()
        await finished


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def sign_in(page, role):
    await page.get_by_label("Your token").fill(TOKENS[role])
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Sign out")).to_be_visible()


async def test_a_viewer_is_refused_and_an_editor_approves_by_keyboard(page, twiceshy, shared_temporal, team, service):
    service.playbook |= {"steps": {"reindex": step("reindex", approval=True)}, "plan": ["reindex", "deploy"]}
    async with serving(twiceshy, "Listening on") as site:
        run_id = (await team.run(id="org/shop#7", description="long" * 100, worker=False)).run.id
        await page.goto(site + address(run_id))
        await sign_in(page, "viewer")
        await expect(page.get_by_role("main")).to_contain_text("reindex → deploy")
        await expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
        await page.locator("main form").evaluate(
            """form => form.insertAdjacentHTML("beforeend", '<button name="action" value="approve">Approve</button>')"""
        )
        await press(page, "Approve")
        await expect(page.get_by_role("main")).to_contain_text("This takes an editor or an owner")
        assert team.report(run_id).decisions == ()

        await press(page, "Sign out")
        await sign_in(page, "editor")
        await page.get_by_role("link", name="org/shop#7").press("Enter")
        await page.get_by_label("Note").fill("The index is small")
        await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("heading", level=1)).to_contain_text("Deployed")  # the page follows the run
        await expect(page.get_by_role("main")).to_contain_text("approve from editor: The index is small")
        assert service.ledger == ["run reindex", "run deploy r1"]


async def test_on_a_fresh_install_the_owner_reviews_applies_reverts_and_pauses(page, twiceshy, service):
    service.config = history.CONFIG
    service.save()
    history.seed(workspace := Workspace(service.config_path))
    main = page.get_by_role("main")
    title = history.PLANTED["skill_fix"]

    def rules():
        return [str(rule) for guide in workspace.guides.of("billing") for rule in guide.rules]

    async with serving(twiceshy, "Sign in at") as link:
        await page.goto(link)
        await page.get_by_role("link", name="Reviews").click()
        await press(page, "Review now")
        async with asyncio.timeout(60):  # a slow review goes on after the page has answered
            while not await page.get_by_role("link", name=title).count():
                await asyncio.sleep(0.5)
                await page.reload()
        await page.get_by_role("link", name=title).click()
        await expect(main.locator("ins")).to_contain_text(["flags before migrate"])
        assert rules() == []

        await press(page, "Apply")
        await expect(page.get_by_role("status")).to_have_text("The proposal was applied.")
        assert rules() == ["flags before migrate"]
        await page.get_by_role("link", name="Report").click()
        await page.get_by_label("Playbook", exact=True).select_option("billing")
        await press(page, "Show")
        await expect(page).to_have_url(re.compile("playbook=billing"))
        await expect(page.get_by_role("img", name="Solved by trial")).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await page.get_by_role("link", name="Skills").click()
        await main.get_by_text("1 version").click()
        await page.get_by_role("link", name="See the proposal").click()

        await page.get_by_label("Note").fill("Not before the freeze")
        await press(page, "Revert")
        await expect(main).to_contain_text(re.compile("Reverted by .+: Not before the freeze"))
        assert rules() == []

        await page.get_by_role("link", name="Reviews").click()
        await expect(main).to_contain_text("The next review is in")
        await page.get_by_role("link", name="Settings").click()
        await page.get_by_label("Review on a schedule").uncheck()
        await press(page, "Save")
        await page.get_by_role("link", name="Reviews").click()
        await expect(main).to_contain_text("The schedule is paused")


async def test_output_arrives_beside_a_half_typed_note(page, served, team, service):
    wait = "while [ ! -f go ]; do sleep 0.05; done"
    service.hook("run-deploy", f"seq 80; {wait}; echo '<img src=x onerror=alert(1)>' {'wide' * 50}")
    site = str((await served()).base_url)
    await page.goto(f"{site}{address(await team.submit())}?paused=1")
    await sign_in(page, "editor")
    output = page.get_by_label("Output")
    await expect(output).to_contain_text("trial 1: deploy")
    await page.get_by_role("textbox").fill("half a no")
    (service.folder / "go").touch()
    await expect(output).to_contain_text("<img src=x onerror=alert(1)>")
    await expect(page.get_by_role("textbox")).to_have_value("half a no")
    await expect(page.get_by_role("textbox")).to_be_focused()
    await expect(output.locator("img")).to_have_count(0)
