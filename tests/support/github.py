"""A loopback GitHub with one repository, team/shop, which keeps to the REST API's documented rules."""

import hmac
import json
from collections import defaultdict
from uuid import uuid4

from aiohttp import web

SECRET = "hook-secret-for-the-tests"
TOKEN = "github-token-for-the-tests"
REPOSITORY = {
    "full_name": "team/shop",
    "owner": {"login": "team", "type": "Organization"},
    "url": "http://127.0.0.1:9/never-called",
}
_STATES = ("error", "failure", "inactive", "in_progress", "queued", "pending", "success")


def issue_event(body, action="opened", *, number=1, author="developer", association="OWNER", sender=None, **issue):
    known = {"number": number, "title": "Deploy the shop", "state": "open", "labels": [{"name": "Deploy"}]}
    known |= {"body": body, "user": {"login": author}, "author_association": association}
    return {"action": action, "issue": known | issue, "repository": REPOSITORY, "sender": {"login": sender or author}}


def deployment_event(id=7, **fields):
    deployment = {"id": id, "sha": "r1", "task": "deploy", "environment": "staging", "payload": {}} | fields
    return {"action": "created", "deployment": deployment, "repository": REPOSITORY, "sender": {"login": "developer"}}


def signed(event, secret=SECRET, header="X-Hub-Signature-256"):
    """Arguments for a POST."""
    raw = event if isinstance(event, bytes) else json.dumps(event).encode()
    signature = "sha256=" + hmac.new(secret.encode(), raw, "sha256").hexdigest()
    return {"content": raw, "headers": {header: signature, "X-GitHub-Delivery": uuid4().hex}}


class FakeGitHub:
    def __init__(self):
        self.issues = {}
        self.comments = defaultdict(list)
        self.statuses = defaultdict(list)
        self.roles = {"developer": "write", "private-member": "maintain", "triager": "triage"}
        self.may_push = True  # the token
        self.moved_to = None  # the origin that a renamed repository's old name leads to
        self.calls = []
        self.mishaps = []  # what goes wrong with each of the next posts: "limited" or "lost"
        self.limits = []  # the status, message and headers with which each of the next calls is refused
        self.app = web.Application(middlewares=[self._gate])
        for path, handler in {
            "issues": self._list,
            "issues/{number}": self._issue,
            "issues/{number}/comments": self._comments,
            "deployments/{id}/statuses": self._statuses,
            "collaborators/{login}/permission": self._permission,
        }.items():
            self.app.router.add_route("*", f"/repos/team/shop/{path}", handler)
            self.app.router.add_route("*", f"/repositories/42/{path}", handler)
        self.app.router.add_get("/meta", self._list)

    def hold(self, event):
        """Make the event's issue the live one."""
        self.issues[event["issue"]["number"]] = event["issue"]
        return event

    def comment(self, number, login, body, association="NONE"):
        self.comments[number].append({"user": {"login": login}, "body": body, "author_association": association})

    def said(self, number=1):
        return [each["body"] for each in self.comments[number] if each["user"]["login"] == "twiceshy"]

    @web.middleware
    async def _gate(self, request, handler):
        self.calls.append(f"{request.method} {request.path}")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}" or not request.headers.get("User-Agent"):
            return web.json_response({"message": "Bad credentials"}, status=401)
        if self.limits:
            status, message, headers = self.limits.pop(0)
            return web.json_response({"message": message}, status=status, headers=headers)
        if self.moved_to and request.path.startswith("/repos/"):
            location = self.moved_to + request.path_qs.replace("/repos/team/shop", "/repositories/42")
            return web.Response(status=301 if request.method == "GET" else 307, headers={"Location": location})
        mishap = self.mishaps.pop(0) if self.mishaps and request.method == "POST" else None
        if mishap == "limited":
            return web.json_response({"message": "secondary rate limit"}, status=403, headers={"Retry-After": "1"})
        response = await handler(request)
        return web.Response(status=502) if mishap else response

    async def _list(self, request):
        return _page(request, list(self.issues.values()))

    async def _issue(self, request):
        issue = self.issues.get(int(request.match_info["number"]))
        return web.json_response(issue or {"message": "Not Found"}, status=200 if issue else 404)

    async def _permission(self, request):
        if not self.may_push:
            return web.json_response({"message": "Must have push access to view collaborator permission."}, status=403)
        if (login := request.match_info["login"]) == "team":
            return web.json_response({"message": "team is not a user"}, status=404)
        role = self.roles.get(login, "read")
        permission = {"maintain": "write", "triage": "read"}.get(role, role)
        return web.json_response({"permission": permission, "role_name": role})

    async def _comments(self, request):
        number = int(request.match_info["number"])
        if request.method == "GET":
            return _page(request, self.comments[number])
        if not 0 < len(body := (await request.json())["body"]) <= 65_536:
            return web.json_response({"message": "Validation Failed"}, status=422)
        self.comment(number, "twiceshy", body, "COLLABORATOR")
        return web.json_response(self.comments[number][-1], status=201)

    async def _statuses(self, request):
        statuses = self.statuses[int(request.match_info["id"])]
        if request.method == "GET":
            return _page(request, statuses[::-1])
        status = await request.json()
        description = status.get("description", "")
        if status["state"] not in _STATES or len(description) > 140 or max(description, default="") > "\uffff":
            return web.json_response({"message": "Validation Failed"}, status=422)
        statuses.append(status)
        return web.json_response(status, status=201)


def _page(request, items):
    size = min(int(request.query.get("per_page", 30)), 100)
    page = int(request.query.get("page", 1))
    more = {"Link": f'<{request.url.update_query(page=page + 1)}>; rel="next"'} if len(items) > size * page else {}
    return web.json_response(items[size * (page - 1) : size * page], headers=more)
