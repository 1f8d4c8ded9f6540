"""A loopback Slack that enforces the Web API's documented limits, for the real SDK to talk to."""

import json
import re

from aiohttp import web

TOKEN = "xoxb-dummy-for-tests"
CHANNEL = "C0DEPLOYS"
_MEMBER = r"[UW][A-Z0-9]{2,}"


class FakeSlack:
    def __init__(self):
        self.messages, self.calls, self.refusals = [], [], []
        self.mishaps = []  # what goes wrong with each of the next posts: "429", "lost" or an error code
        self._direct = set()
        self.app = web.Application()
        self.app.router.add_route("*", "/api/{method}", self._call)

    @property
    def roots(self):
        return [message for message in self.messages if not message.get("thread_ts")]

    @property
    def replies(self):
        return [message for message in self.messages if message.get("thread_ts")]

    def sent_to(self, member):
        """The direct messages to a member id."""
        return [message for message in self.messages if message["channel"] == f"D{member}"]

    async def _call(self, request):
        method = request.match_info["method"]
        given = await request.json() if request.content_type == "application/json" else dict(await request.post())
        given |= dict(request.query)
        self.calls.append(method)
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        mishap = self.mishaps.pop(0) if self.mishaps and method == "chat.postMessage" else None
        if mishap == "429":
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        if mishap and mishap != "lost":
            return web.json_response({"ok": False, "error": mishap})
        if error := self._broken_rule(method, given):
            self.refusals.append(error)
            return web.json_response({"ok": False, "error": error})
        answer = self._answer(method, given)
        return web.json_response({"ok": False, "error": "fatal_error"} if mishap else {"ok": True, **answer})

    def _broken_rule(self, method, given):
        if method == "conversations.open":
            return None if re.fullmatch(_MEMBER, given["users"]) else "user_not_found"
        if method == "chat.postMessage":  # the one method that takes a channel's name
            given["channel"] = CHANNEL if given["channel"] == "#deploys" else given["channel"]
        if method.startswith(("chat.", "conversations.")) and given["channel"] not in (CHANNEL, *self._direct):
            return "channel_not_found"
        if method == "chat.update" and len(given["text"]) > 4000:
            return "msg_too_long"
        if (ts := given.get("thread_ts") or given.get("ts")) and ts not in [root["ts"] for root in self.roots]:
            return "message_not_found"
        blocks = given.get("blocks", [])
        if len(json.dumps(blocks, ensure_ascii=False)) > 13_000:
            return "msg_blocks_too_long"
        sections = [block["text"]["text"] for block in blocks if block["type"] == "section"]
        return "invalid_blocks" if len(blocks) > 50 or not all(0 < len(text) <= 3000 for text in sections) else None

    def _answer(self, method, given):
        match method:
            case "chat.postMessage":
                if not re.fullmatch(r"[\w-]+", given.get("metadata", {}).get("event_type", "")):
                    given.pop("metadata", None)
                self.messages.append(given | {"ts": f"1700000000.{len(self.messages):06}"})
                return {"channel": given["channel"], "ts": self.messages[-1]["ts"]}
            case "chat.update":
                next(message for message in self.messages if message["ts"] == given["ts"]).update(given)
                return {}
            case "conversations.history" | "conversations.replies":
                place = (given["channel"], given.get("ts"))
                found = [each for each in self.messages if (each["channel"], each.get("thread_ts")) == place]
                hidden = {} if given.get("include_all_metadata") in ("1", "true") else {"metadata": None}
                return {"messages": [message | hidden for message in found]}
            case "conversations.open":
                self._direct.add(f"D{given['users']}")
                return {"channel": {"id": f"D{given['users']}"}}
            case "users.conversations":
                return {"channels": [{"id": "C0OTHER", "name": "other"}, {"id": CHANNEL, "name": "deploys"}]}
            case _:
                return {"user": "twiceshy"}
