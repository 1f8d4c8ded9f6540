"""Sign-in, sessions, roles and forms from other sites."""

import time
from dataclasses import replace

import pytest

from tests.support.samples import lesson
from tests.twiceshy.server.pages.samples import TOKENS, address, stored_run
from twiceshy.server.access import Access
from twiceshy.server.pages import sessions
from twiceshy.server.pages.site import PAGES, sign_in_link
from twiceshy.services.connected import ConnectedServices

PRIVATE = [page for page in PAGES if page.actors != "anyone"]


def path(page):
    return page.path.replace("{id:path}", "x").replace("{id}", "x")


async def test_a_stranger_is_sent_to_sign_in_from_every_page_and_form(visitor):
    stranger = await visitor()
    assert [page.path for page in PAGES if page not in PRIVATE] == ["/sign-in"]
    for page in PRIVATE:
        for method in ("GET", "POST") if page.act else ("GET",):
            assert (await stranger.request(method, path(page))).headers["location"].startswith("/sign-in?next=")


async def test_signing_in_leads_to_the_run_that_was_asked_for(visitor, team):
    run = stored_run(team.workspace, "org/shop#12")
    stranger = await visitor(follow_redirects=True)
    form = await stranger.get(address(run.id))
    assert (await stranger.post(form.url, data={"token": "wrong"})).status_code == 401
    page = await stranger.post(form.url, data={"token": f" {TOKENS['viewer']}\r\n"})
    assert (page.url.raw_path.decode(), page.status_code) == (address(run.id), 200)


async def test_signing_in_never_leads_to_another_site(visitor):
    viewer = await visitor("viewer")
    for elsewhere in ("https://other.test", "//other.test", "/\\other.test", "/\t/other.test", "/runs\r\nX: y"):
        assert (await viewer.get("/sign-in", params={"next": elsewhere})).headers["location"] == "/"


async def test_the_cookie_holds_no_token_and_is_secure_behind_an_https_proxy(visitor):
    headers = {"origin": "https://pages.test"}
    cookie = (await (await visitor()).post("/sign-in", data={"token": TOKENS["owner"]}, headers=headers)).headers
    assert TOKENS["owner"] not in cookie["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie["set-cookie"].split("; "))


async def test_a_session_works_on_another_replica_until_its_token_changes(visitor, monkeypatch):
    cookies = (await visitor("editor")).cookies
    assert (await (await visitor(cookies=cookies)).get("/runs")).status_code == 200
    for token in ("another-0123456789abcdef", ""):
        monkeypatch.setenv("EDITOR_TOKEN", token)
        assert (await (await visitor(cookies=cookies)).get("/runs")).status_code == 303


def test_an_old_or_damaged_cookie_is_no_session(team, monkeypatch):
    access = Access(team.services)
    cookie = sessions.begin(TOKENS["owner"])
    now = time.time()
    assert sessions.resume(cookie, access).person.role == "owner"
    assert not any(sessions.resume(damaged, access) for damaged in ("", "é.é.é", f"A{cookie}", cookie[:-3]))
    monkeypatch.setattr(time, "time", lambda: now + sessions.LIFETIME + 5)
    assert not sessions.resume(cookie, access)


async def test_signing_out(visitor):
    viewer = await visitor("viewer")
    assert "You are signed out" in (await viewer.press("/sign-out")).text
    assert (await viewer.get("/runs")).status_code == 303


async def test_only_a_fresh_installs_token_works_in_a_link(visitor, team):
    assert (await (await visitor()).get(sign_in_link("", TOKENS["owner"]))).status_code == 401
    team.workspace.config = team.workspace.config.but(users={})
    assert "Nobody has a token yet" in (await (await visitor()).get("/sign-in")).text
    access = Access(ConnectedServices(team.workspace, replace(team.engine, embedded=True)))
    first = await visitor(access=access, follow_redirects=True)
    assert (await first.get(sign_in_link("", "stale"))).status_code == 401
    assert "Nothing deployed yet" in (await first.get(sign_in_link("", access.first_token))).text


async def test_a_viewer_may_send_no_form_and_an_editor_no_settings(visitor):
    viewer = await visitor("viewer")
    editor = await visitor("editor")
    for page in PRIVATE:
        if page.act and page.path != "/sign-out":
            refusal = await viewer.press(path(page))
            assert (refusal.status_code, "whose role is viewer" in refusal.text) == (403, True), page.path
    assert (await editor.press("/reviews/settings", "reset")).status_code == 403


async def test_every_form_needs_its_sessions_csrf_token(visitor, team):
    owner = await visitor("owner")
    other = await visitor("owner")
    theirs = sessions.resume(other.cookies[sessions.COOKIE], Access(team.services)).csrf
    for page in PRIVATE:
        for form in ({}, {"csrf": "é"}, {"csrf": theirs}) if page.act else ():
            assert (await owner.post(path(page), data=form)).status_code == 403, page.path


@pytest.mark.parametrize("headers", [{"sec-fetch-site": "same-site"}, {"origin": "http://other.test"}])
async def test_a_form_from_another_site_is_refused(visitor, team, headers):
    team.workspace.lessons.save([lesson("flags before migrate", id="a1")])
    owner = await visitor("owner")
    owner.headers.update(headers)
    assert (await owner.post("/sign-in", data={"token": TOKENS["viewer"]})).status_code == 403
    assert (await owner.press("/lessons/a1", "retire")).status_code == 403
    assert team.lessons() == [("proven", "flags before migrate")]


async def test_the_pages_work_under_the_path_of_the_public_url(visitor, service):
    service.config["public_url"] = "https://ops.test/deploys/"
    viewer = await visitor("viewer")
    for asked in ("/runs", "/deploys/runs"):
        assert 'href="/deploys/lessons"' in (await viewer.get(asked)).text
    assert (await viewer.get("/deploys/static/style.css")).status_code == 200
