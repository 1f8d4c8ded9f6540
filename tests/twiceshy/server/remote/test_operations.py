"""What holds for every route of the API."""

import json
import re
from pathlib import Path

import jsonschema

from tests.twiceshy_core.review.history import PLAYBOOK, Past, plain
from twiceshy.cli import remote
from twiceshy.server.description import PROBLEM
from twiceshy.server.operations import declared


def bearer(name):
    return {"Authorization": f"Bearer {name}-token-for-the-tests"}


async def test_each_route_is_described_and_guarded_and_the_manual_lists_the_stable_ones(served):
    web = await served()
    described = (await web.get("/openapi.json")).json()
    assert set(re.findall(r'"\$ref": "#/components/schemas/([^"]+)', json.dumps(described))) <= set(
        described["components"]["schemas"]
    )
    routes = {
        (method.upper(), re.sub(r"\{(\w+)}", lambda name: name[1].upper(), path)): about
        for path, methods in described["paths"].items()
        for method, about in methods.items()
        if path.startswith("/api/")
    }
    assert len(routes) == len(declared()) + 4
    for (method, path), about in routes.items():
        assert method == "GET" or about["x-role"] != "viewer", path
        assert (await web.request(method, path, content="{")).status_code in (401, 429), path
        if below := {"editor": "auditor", "owner": "ci"}.get(about["x-role"]):
            assert (await web.request(method, path, content="{", headers=bearer(below))).status_code == 403, path
    manual = (Path(__file__).parents[4] / "docs/server.md").read_text()
    stable = {route for route, about in routes.items() if about["tags"] == ["stable"]}
    assert set(re.findall(r"`([A-Z]+) (/api/\S+)`", manual)) == stable
    assert [path for method, path in routes if method == "GET" and path.startswith("/api/runs/")] == ["/api/runs/ID"]


async def test_what_schemathesis_found(served):
    web = await served()
    web.headers.update(bearer("ci"))
    for path, allowed in {"runs": "GET, POST", "locks/a/b": "PUT, DELETE", "review-settings": "GET, PATCH"}.items():
        refused = await web.options(f"/api/{path}")
        assert (refused.status_code, refused.headers["Allow"]) == (405, allowed)
    for path in ("runs?offset=-1", "lessons?offset=-1", "run-views/%00"):
        refused = await web.get(f"/api/{path}")
        assert refused.status_code == 422
        jsonschema.validate(refused.json(), PROBLEM)
    locked = await web.put("/api/locks/shop/staging", content='{"note": 1.10}')
    assert locked.json()["lock"]["why"] == "1.10"


async def test_lists_come_in_pages_which_the_command_line_puts_together(cli, served, team, service, monkeypatch):
    service.config["playbooks"]["billing"] = PLAYBOOK
    with Past(team.workspace) as past:
        plain(past, 7)
    for number in (2, 3, 4):
        team.workspace.runs.save(team.runs.find(f"OPS-{number}").but(status="running"))
    web = await served()
    cli.aim(web.base_url)
    monkeypatch.setattr(remote, "PAGE", 2)
    order = [f"OPS-{number}" for number in (4, 3, 2, 7, 6, 5, 1)]
    for most in (4, 5, 50):
        assert [each["ticket"] for each in json.loads((await cli("list", "--json", "--limit", most)).out)] == order[
            :most
        ]
    page = await web.get("/api/runs?limit=3&offset=2", headers=bearer("auditor"))
    assert [each["ticket"] for each in page.json()] == order[2:5]


async def test_bad_input_is_exit_2_and_names_its_cause(cli, served, team):
    cli.aim((await served()).base_url)
    Path("big.yaml").write_text(f"{{id: T-1, playbook: shop, environment: staging, revision: r1}}{' ' * 1_000_000}")
    Path("wrong.yaml").write_text("{id: T-1, playbook: shop, environment: stagin, revision: r1}")
    for words, cause in {
        (
            "run",
            "wrong.yaml",
            "missing.yaml",
        ): "wrong.yaml: unknown environment 'stagin'; did you mean 'staging'?\nmiss",
        ("submit", "big.yaml"): "limit of 1 MB",
        ("teach", "shop", "x" * 1_000_000): "limit of 1 MB",
        ("deploy", "shop", "staging", "a b"): "revision: 'a b' is not allowed",
        ("deploy", "shop", "staging", "r1", "--flag=x=maybe"): "flags.x: must be true or false",
        ("deploy", "shop", "staging", "r1", "--flag=x", "--flag=x=off"): "'x' is given twice",
        ("show", " "): "id: is empty",
        ("show", "\udcff"): "not UTF-8",
        ("lessons", "show", "a/b"): "unknown id 'a/b'",
    }.items():
        done = await cli(*words)
        assert (done.code, cause in done.err) == (2, True), done
    assert team.workspace.runs.latest(1) == []
