import json
from datetime import timedelta
from itertools import chain, repeat
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError

from activities.checks.read_ahead import ReadAhead
from activities.checks.smoke import Evaluator, SmokeTest, http_client
from activities.commands.context import Observer
from activities.flags import FlagService
from tests.support.certificates import self_signed
from tests.support.samples import PLAYBOOK, TICKET
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.smoke import Smoke
from twiceshy_core.model import InputError
from twiceshy_core.runs.target import Target
from twiceshy_core.workspace import Workspace


@pytest.fixture
def smoke(service):
    async def smoke(revision="1.1", old="1.0", once=False):
        service.save()
        workspace = Workspace(service.config_path)
        playbook = workspace.config.playbooks["shop"]
        test = SmokeTest.of(playbook.smoke, Target(TICKET, playbook).probes(revision, old))
        async with http_client() as http:
            evaluator = Evaluator(http, workspace, ReadAhead(Observer(workspace), FlagService(http, workspace)))
            if once:
                return (await evaluator.check_health(test.but(within=timedelta()))).failure
            return (await evaluator.smoke_test(test)).failure

    service.playbook["smoke"]["within"] = "500ms"
    return smoke


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        *zip(['"1.1"', "app:1.1", "app-1.1", "It is 1.1."], repeat(True)),
        *zip(["1.10", "11.1", "2.1.1", "1.1.2", "1.1-rc1", "121"], repeat(False)),
    ],
)
async def test_a_revision_matches_only_as_a_whole_token(service, smoke, body, passes):
    service.health = lambda live: web.Response(text=body)
    assert (await smoke() is None) == passes


async def test_a_private_ca_is_trusted_once_ssl_cert_file_names_it(service, smoke, monkeypatch):
    async def version(_):
        return web.Response(text="1.1")

    tls, certificate = self_signed(service.folder)
    app = web.Application()
    app.router.add_get("/", version)
    server = TestServer(app, host="127.0.0.1")
    await server.start_server(ssl=tls)
    async with server:
        service.playbook["smoke"]["checks"] = [{"get": f"https://127.0.0.1:{server.port}/", "contains": "{revision}"}]
        assert "certificate verify failed" in (await smoke(once=True)).output
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert await smoke(once=True) is None


async def test_a_redirect_is_not_followed(service, smoke):
    service.flags["1.1"] = True
    service.health = lambda live: web.Response(status=302, headers={"Location": "/flags"})
    assert (await smoke()).headline == "GET /healthz answered 302"


async def test_no_cookie_pins_the_samples_to_one_instance(service, smoke):
    service.health = lambda live: web.Response(text="1.1", headers={"Set-Cookie": "node=0"})
    assert await smoke() is None
    assert service.cookies == set()


async def test_an_answer_from_the_previous_revision_is_named(service, smoke):
    service.put(deploy="1.0")
    failure = await smoke()
    assert (failure.kind, failure.code, failure.output) == ("old_revision", 200, '{"revision": "1.0"}')


@pytest.mark.parametrize(("statuses", "kind"), [([503, 503, 200, 502], None), ([200, 502, 200, 502], "flapping")])
async def test_a_slow_start_and_one_bad_sample_are_tolerated_but_not_two(service, smoke, statuses, kind):
    answers = chain(statuses, repeat(200))
    service.playbook["smoke"]["within"] = "20s"
    service.health = lambda live: web.Response(text="1.1", status=next(answers))
    failure = await smoke()
    assert (failure and failure.kind) == kind


async def test_every_check_must_pass_and_a_hung_one_ends_with_the_window(service, smoke):
    service.put(deploy="1.1")
    service.playbook["smoke"]["checks"].append({"run": ["sleep", "60"]})
    assert (await smoke()).kind == "timeout"


@pytest.fixture
def once(service, smoke):
    """One round of one check."""

    async def once(revision="1.1", **check):
        service.playbook["smoke"]["checks"] = [check]
        return await smoke(revision, once=True)

    return once


@pytest.mark.parametrize(
    ("expected", "ending"),
    [
        ({"has_json": {"build.tag": "{revision}", "ready": True, "pods.0.a.b/c": "1.10", "error": None}}, None),
        ({"has_headers": {"x-revision": "{revision}", "Content-Type": "application/json"}}, None),
        ({"has_json": {"pods.0.a.b/c": "{revision}"}}, "without '1.1' in the field pods.0.a.b/c"),
        ({"has_json": {"state": "ok"}}, "without 'ok' in the field state"),
        ({"has_json": {"state.deeper": ""}}, "without '' in the field state.deeper"),
        ({"has_headers": {"X-Revision": "1"}}, "without '1' in the header X-Revision"),
        ({"has_headers": {"X-Absent": "{revision}"}}, "without '1.1' in the header X-Absent"),
        ({"has_json": {"worker": "{revision}"}}, "from the previous revision"),
        ({"has_headers": {"X-Worker": "{revision}"}}, "from the previous revision"),
        ({"status": 204}, "not 204"),
    ],
)
async def test_a_header_or_a_field_is_judged_by_itself(service, once, expected, ending):
    body = '{"build": {"tag": "app:1.1"}, "ready": true, "pods": [{"a.b/c": 1.10}], "error": null, '
    body += '"state": "not ok", "worker": "1.0"}'
    service.health = lambda live: web.json_response(text=body, headers={"X-Revision": "1.1", "X-Worker": "1.0"})
    failure = await once(get="/healthz", **expected)
    assert (failure and failure.headline) == (ending and f"GET /healthz answered 200, {ending}")


@pytest.mark.parametrize("body", ["<html>1.1</html>", "[" * 100_000, '"tag"'], ids=["page", "deep", "text"])
async def test_a_body_without_fields_fails_and_is_shown(service, once, body):
    service.health = lambda live: web.Response(text=body)
    assert (await once(get="/healthz", has_json={"tag": "{revision}"})).output == body[:4000]


async def test_a_commands_json_is_read_without_its_warnings(once):
    script = """echo warning >&2; echo '{"tag": "1.1"}'"""
    assert await once(run=["sh", "-c", script], has_json={"tag": "{revision}"}) is None


@pytest.fixture
async def orders():
    """Keeps each request, and echoes its credentials as a debug page would."""

    async def post(request):
        orders.requests.append((request, await request.text()))
        return web.Response(status=201, text=" ".join(request.headers.values()))

    app = web.Application()
    app.router.add_post("/{anything}", post)
    async with TestServer(app, host="127.0.0.1") as server:
        orders = SimpleNamespace(url=str(server.make_url("/")), requests=[])
        yield orders


@pytest.mark.parametrize("text", ['{"note": "{note}", "at": ["{revision}"]}', {"note": "{note}", "at": ["{revision}"]}])
async def test_values_stay_data_in_a_post(service, once, orders, text):
    note = 'é", "admin": true, "x": "\\{ticket}'
    service.playbook["environments"]["staging"]["vars"] = {"note": note}
    sent = {"send_json": text, "send_headers": {"X-Note": "{note}"}}
    assert await once("a/b+1", post=orders.url + "{revision}?at={revision}", status=201, **sent) is None
    [(request, body)] = orders.requests
    assert (json.loads(body), request.content_type) == ({"note": note, "at": ["a/b+1"]}, "application/json")
    assert (request.match_info["anything"], request.query["at"], request.headers["X-Note"]) == ("a/b+1", "a/b+1", note)


@pytest.mark.parametrize(
    ("headers", "body"), [({}, "at=a+1"), ({"content-TYPE": "application/x-www-form-urlencoded"}, "at=a%2B1")]
)
async def test_a_body_is_escaped_for_its_type(once, orders, headers, body):
    assert await once("a+1", post=orders.url + "x", status=201, send_body="at={revision}", send_headers=headers) is None
    assert orders.requests[0][1] == body


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [
        ({"token_env": "LOGIN"}, "Authorization", "Bearer s3same"),
        ({"token_env": "LOGIN", "header": "X-Key"}, "X-Key", "s3same"),
        ({"user": "smoke", "password_env": "LOGIN"}, "Authorization", "Basic c21va2U6czNzYW1l"),
    ],
)
async def test_a_secret_is_sent_and_never_reported(once, orders, monkeypatch, auth, header, value):
    monkeypatch.setenv("LOGIN", "s3same\r\n")
    failure = await once(post=orders.url + "x", auth=auth)
    assert orders.requests[0][0].headers[header] == value
    assert "[redacted]" in failure.output
    assert value.split()[-1] not in failure.model_dump_json()


async def test_an_unset_variable_is_found_before_any_change_and_teaches_nothing(team, service):
    del service.playbook["deploy"]["current"], service.playbook["deploy"]["undo"]
    service.playbook["smoke"]["checks"] = [{"get": "/{revision}", "auth": {"token_env": "NOT_SET"}}]
    report = await team.run()
    assert report.trials[-1].failure.headline.startswith("the variable NOT_SET is not set")
    assert (report.run.status, service.ledger, team.lessons()) == ("needs_human", [], [])


def test_an_unknown_old_revision_leaves_out_only_what_depends_on_it():
    checks = [
        {"post": "/a", "send_json": '["{revision}"]'},
        {"get": "/b", "has_json": {"tag": "{revision}", "state": "ok"}, "has_headers": {"X-Tag": "{revision}"}},
    ]
    [probe] = Target(TICKET, PLAYBOOK.but(smoke=Smoke(checks=checks))).probes(None)
    assert [part.name for part in probe.parts] == ["state"]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"get": "/", "post": "/"}, "either `get`, `post` or `run`"),
        ({"get": "/", "send_body": "x"}, "`send_body` goes with `post`"),
        ({"run": ["true"], "status": 201}, "`status` goes with `get` or `post`"),
        ({"post": "/", "send_json": "{}", "send_body": "x"}, "either `send_json` or `send_body`"),
        ({"post": "/", "send_json": '{"at": {revision}}'}, "is not JSON"),
        ({"post": "/", "send_json": {"items": [{"count": "1"}]}}, "1 may or may not be meant as text"),
        ({"get": "/", "send_headers": {"authorization": "x"}}, "name its variable in `auth`"),
        ({"get": "/", "send_headers": {"X-A": "a\r\nX-B: b"}}, "on one line"),
        ({"get": "/", "auth": {"user": "smoke"}}, "`user` and `password_env`"),
        (
            {"get": "/", "has_json": {"tag": "{revison}"}},
            "smoke.checks.0.has_json.tag: in staging, unknown placeholder",
        ),
    ],
)
def test_a_mistake_in_a_check_is_named(check, said):
    with pytest.raises(ValidationError, match=said):
        Playbook.model_validate(PLAYBOOK.model_dump() | {"smoke": {"checks": [check]}})


@pytest.mark.parametrize(
    "sent", [{"send_headers": {"X-Api-Key": "a1B2c3D4e5F6"}}, {"send_json": {"password": "sesame"}}]
)
async def test_a_secret_that_is_pasted_into_a_check_is_refused(once, sent):
    with pytest.raises(InputError, match="holds a password or token"):
        await once(post="/login", **sent)
