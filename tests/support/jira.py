"""A loopback Jira Cloud with one issue, OPS-1, which keeps to the documented rules of version 3 of its API."""

import json
from base64 import b64encode

from aiohttp import web

EMAIL = "twiceshy@example.com"
TOKEN = "jira-token-for-the-tests"
GATEWAY = "/ex/jira/1324a887"
DEVELOPER = {"accountId": "5c5f01", "accountType": "atlassian", "displayName": "Developer"}


def node(type, *content, **attrs):
    children = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"type": type} | ({"content": children} if content else {}) | ({"attrs": attrs} if attrs else {})


def doc(*content):
    return node("doc", *(node("paragraph", each) if isinstance(each, str) else each for each in content)) | {
        "version": 1
    }


def jira_event(description, *, status="Ready", labels=(), user=DEVELOPER, **was):
    """`was` gives each changed field's old value, with `old_` before its name. Without any, the issue is new."""
    fields = {"summary": "Deploy the shop", "description": description, "status": {"name": status}, "labels": labels}
    changes = [{"field": name.removeprefix("old_"), "fromString": old} for name, old in was.items()]
    return {
        "webhookEvent": "jira:issue_updated" if was else "jira:issue_created",
        "user": user,
        "issue": {"key": "OPS-1", "self": "http://127.0.0.1:9/never-called", "fields": fields},
        "changelog": {"items": changes},
    }


class FakeJira:
    def __init__(self):
        self.description = None
        self.comments = []
        self.scopes = None  # a token that has some works only through the gateway
        self.kind = "Cloud"
        self.app = web.Application(middlewares=[self._gate])
        for root in ("", GATEWAY):
            self.app.router.add_get(f"{root}/rest/api/3/myself", self._myself)
            self.app.router.add_get(f"{root}/rest/api/3/issue/OPS-1", self._issue)
            self.app.router.add_get(f"{root}/rest/api/3/issue/OPS-1/comment", self._page)
            self.app.router.add_post(f"{root}/rest/api/3/issue/OPS-1/comment", self._comment)

    @property
    def said(self):
        return [json.dumps(each["body"]) for each in self.comments if each["author"]["accountId"] == "twiceshy"]

    @web.middleware
    async def _gate(self, request, handler):
        if request.path == "/rest/api/2/serverInfo":
            return web.json_response({"deploymentType": self.kind})
        if self.kind != "Cloud":
            return web.Response(status=302, headers={"Location": "/login.jsp"})
        if request.path == "/_edge/tenant_info":
            return web.json_response({"cloudId": GATEWAY.rpartition("/")[2]})
        expected = "Basic " + b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
        if request.headers.get("Authorization") != expected or (self.scopes and GATEWAY not in request.path):
            return web.Response(status=404 if "/issue/" in request.path else 401)  # as to someone who is not signed in
        verb = "read" if request.method == "GET" else "write"
        if self.scopes and f"{verb}:jira-{'work' if '/issue/' in request.path else 'user'}" not in self.scopes:
            return web.json_response({"code": 401, "message": "Unauthorized; scope does not match"}, status=401)
        return await handler(request)

    async def _myself(self, request):
        return web.json_response({"accountId": "twiceshy", "displayName": "Deploy bot"})

    async def _issue(self, request):
        return web.json_response({"key": "OPS-1", "fields": {"summary": "Deploy", "description": self.description}})

    async def _page(self, request):
        start = int(request.query.get("startAt", 0))
        size = min(int(request.query.get("maxResults", 50)), 50)
        page = {"startAt": start, "maxResults": size, "total": len(self.comments)}
        return web.json_response(page | {"comments": self.comments[start : start + size]})

    async def _comment(self, request):
        body = (await request.json())["body"]
        is_adf = isinstance(body, dict) and (body.get("type"), body.get("version")) == ("doc", 1)
        if not is_adf or '"text": ""' in json.dumps(body) or len(json.dumps(body)) > 32_767:
            return web.json_response({"errorMessages": ["INVALID_INPUT"]}, status=400)
        self.comments.append({"author": {"accountId": "twiceshy"}, "body": body})
        return web.json_response(self.comments[-1], status=201)
