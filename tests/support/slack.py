"""A loopback Slack that enforces the documented limits of the Web API and Socket Mode, for the real SDK to talk to."""

import json
import re
from uuid import uuid4

from aiohttp import web

TOKEN = "xoxb-dummy-for-tests"
APP_TOKEN = "xapp-dummy-for-tests"
CHANNEL = "C0DEPLOYS"
_MEMBER = r"[UW][A-Z0-9]{2,}"


class FakeSlack:
    def __init__(self):
        self.messages = []
        self.calls = []
        self.refusals = []
        self.mishaps = []  # what goes wrong with each of the next posts: "429", "lost" or an error code
        self.ephemerals = []
        self.sockets = []
        self.acknowledged = []
        self.socket_mishaps = []  # for each of the next connections: "expired" or an error code
        self.may_open = True  # whether the token has the scope im:write
        self._direct = set()
        self._tickets = set()
        self.app = web.Application()
        self.app.router.add_route("*", "/api/{method}", self._call)
        self.app.router.add_get("/link/{ticket}", self._link)

    @property
    def roots(self):
        return [message for message in self.messages if not message.get("thread_ts")]

    @property
    def replies(self):
        return [message for message in self.messages if message.get("thread_ts")]

    def sent_to(self, member):
        """The direct messages to a member id."""
        return [message for message in self.messages if message["channel"] == f"D{member}"]

    def buttons(self):
        """Those of the latest run's message, by label."""
        blocks = self.roots[-1]["blocks"] if self.roots else []
        return {button["text"]["text"]: button for button in _buttons(blocks)}

    def press(self, button, member):
        """What Slack sends when a member presses a button."""
        return {
            "type": "block_actions",
            "user": {"id": member, "username": "someone", "team_id": "T0TEAM"},
            "channel": {"id": CHANNEL, "name": "deploys"},
            "message": self.roots[-1],
            "response_url": str(self._address / "api/response_url"),
            "actions": [{key: button[key] for key in ("type", "action_id", "text", "value")}],
        }

    async def deliver(self, payload):
        """Over Socket Mode. It returns the id that is to be acknowledged."""
        envelope = {"type": "interactive", "envelope_id": uuid4().hex, "accepts_response_payload": False}
        await self.sockets[-1].send_json(envelope | {"payload": payload})
        return envelope["envelope_id"]

    async def _link(self, request):
        if request.match_info["ticket"] not in self._tickets:
            return web.Response(status=401)
        self._tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        async for message in socket:
            self.acknowledged.append(message.json()["envelope_id"])
        self.sockets.remove(socket)
        return socket

    def _open_connection(self):
        mishap = self.socket_mishaps.pop(0) if self.socket_mishaps else None
        ticket = uuid4().hex
        if mishap not in (None, "expired"):
            return {"ok": False, "error": mishap}
        self._tickets |= set() if mishap else {ticket}
        return {"ok": True, "url": str(self._address.with_scheme("ws") / "link" / ticket)}

    async def _call(self, request):
        method = request.match_info["method"]
        given = await request.json() if request.content_type == "application/json" else dict(await request.post())
        given |= dict(request.query)
        self.calls.append(method)
        self._address = request.url.origin()
        connecting = method == "apps.connections.open"
        if request.headers.get("Authorization") != f"Bearer {APP_TOKEN if connecting else TOKEN}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if connecting:
            return web.json_response(self._open_connection())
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
        if method == "conversations.open" and not self.may_open:
            return "missing_scope"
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
        buttons = _buttons(blocks)
        if len({button["action_id"] for button in buttons}) < len(buttons) or not all(map(_fits, buttons)):
            return "invalid_blocks"
        sections = [block["text"]["text"] for block in blocks if block["type"] == "section"]
        return "invalid_blocks" if len(blocks) > 50 or not all(0 < len(text) <= 3000 for text in sections) else None

    def _answer(self, method, given):
        match method:
            case "chat.postMessage":
                if not re.fullmatch(r"[\w-]+", given.get("metadata", {}).get("event_type", "")):
                    given.pop("metadata", None)
                self.messages.append(given | {"ts": f"1700000000.{len(self.messages):06}"})
                return {"channel": given["channel"], "ts": self.messages[-1]["ts"]}
            case "chat.postEphemeral":
                self.ephemerals.append(given)
                return {"message_ts": "1700000001.000000"}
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


def _buttons(blocks):
    return [element for block in blocks if block["type"] == "actions" for element in block["elements"]]


def _fits(button):
    texts = [(button["text"], 75)]
    if dialog := button.get("confirm"):
        texts += [(dialog["title"], 100), (dialog["text"], 300), (dialog["confirm"], 30), (dialog["deny"], 30)]
    plain = all(text["type"] == "plain_text" and 0 < len(text["text"]) <= limit for text, limit in texts)
    return plain and len(button["value"]) <= 2000 and button.get("style") in (None, "primary", "danger")
