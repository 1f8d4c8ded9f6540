"""A loopback Messages API that enforces the real one's rules, for the real SDK to talk to. Its answers are scripted."""

import asyncio
import json
from hashlib import sha256
from itertools import count

from aiohttp import web

KEY = "dummy-key-for-tests"
MODEL = "claude-sonnet-5-6"
VERSION = "2026-10-21"
_UNSUPPORTED = {"minimum", "maximum", "exclusiveMinimum", "multipleOf", "minLength", "maxLength", "maxItems"}
_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "redacted_thinking": {"data"},
    "tool_use": {"id", "name", "input", "caller"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}
_ids = count()


def tool(tool_name, /, **given):
    return {"type": "tool_use", "name": tool_name, "input": given}


def says(*blocks, stop=None):
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"content": blocks, "stop": stop or ("tool_use" if any("input" in each for each in blocks) else "end_turn")}


def plan(steps="migrate deploy flags", **params):
    values = [{"name": name, "value": value} for name, value in params.items()]
    return says(tool("submit_plan", steps=steps.split(), params=values))


def answer(**fields):
    return says(json.dumps(fields))


def error(status, kind, *, code=None, wait=None, midstream=False):
    body = {
        "type": "error",
        "error": {"type": kind, "message": "No.", **({"details": {"error_code": code}} if code else {})},
    }
    return {
        "status": status,
        "body": body,
        "headers": {"retry-after": str(wait)} if wait else {},
        "midstream": midstream,
    }


class Broken(Exception):
    """The request breaks a rule of the API."""


class FakeAnthropic:
    def __init__(self):
        self.script = []
        self.requests = []
        self.refusals = []
        self._cached = set()
        self.app = web.Application()
        self.app.router.add_post("/v1/messages", self._messages)
        self.app.router.add_get("/v1/models/{model}", self._model)

    def last_message(self, index=-1):
        return json.dumps(self.requests[index]["messages"][-1])

    async def _model(self, request):
        found = {"type": "model", "id": MODEL, "display_name": MODEL, "lifecycle": "active", "retires_at": None}
        denial = _denial(request, request.match_info["model"])
        return web.json_response(found) if denial is None else denial

    async def _messages(self, request):
        body = await request.json()
        self.requests.append(body)
        if (denial := self._denial(request, body)) is not None:
            return denial
        try:
            self._check_envelope(request, body)
            _check(body)
            _need(self.script, "the test scripted no answer for this request")
        except Broken as broken:
            self.refusals.append(str(broken))
            return self._failure(error(400, "invalid_request_error"))
        match step := self.script.pop(0):
            case "hang up":
                request.transport.close()
                return web.Response()
            case "sign-in page":
                return web.Response(text="<h1>Sign in</h1>", content_type="text/html")
            case asyncio.Event():
                await step.wait()
                return self._stream(body, self.script.pop(0))
            case {"status": _, "midstream": False}:
                return self._failure(step)
        return self._stream(body, step)

    def _denial(self, request, body):
        return _denial(request, body["model"])

    def _check_envelope(self, request, body):
        _need(request.headers.get("anthropic-version") == VERSION, "wrong version")

    def _failure(self, step):
        return _failure(step)

    def _stream(self, body, step):
        prefix = json.dumps([body.get("tools"), body.get("system")])
        caches = "cache_control" in json.dumps(body.get("system"))
        cache = "cache_read_input_tokens" if prefix in self._cached else "cache_creation_input_tokens"
        self._cached |= {prefix} if caches else set()
        usage = {"input_tokens": 100, "output_tokens": 1, cache if caches else "input_tokens": 1000}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODEL, "content": [], "usage": usage}
        events = [{"type": "message_start", "message": message | {"stop_reason": None}}, {"type": "ping"}]
        if step == "break off" or "status" in step:
            events += [] if step == "break off" else [step["body"]]
        else:
            signature = _signature(body, len(body["messages"]), "Hm.")
            thinking = [{"type": "thinking", "thinking": "Hm.", "signature": signature}] if step["content"] else []
            for index, block in enumerate([*thinking, *step["content"]]):
                events += [event | {"index": index} for event in _block_events(block)]
            events += [
                {"type": "message_delta", "delta": {"stop_reason": step["stop"]}, "usage": {"output_tokens": 50}}
            ]
            events += [{"type": "message_stop"}]
        return self._events(events)

    def _events(self, events):
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=text, content_type="text/event-stream")


def _block_events(block):
    if block["type"] == "tool_use":
        start = block | {"id": f"toolu_{next(_ids)}", "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    else:
        start = {key: value if key == "type" else "" for key, value in block.items()}
        deltas = [{"type": f"{key}_delta", key: value} for key, value in block.items() if key != "type"]
    changes = [{"type": "content_block_delta", "delta": delta} for delta in deltas]
    return [{"type": "content_block_start", "content_block": start}, *changes, {"type": "content_block_stop"}]


def _failure(step):
    return web.json_response(step["body"], status=step["status"], headers=step["headers"])


def _denial(request, model):
    if request.headers.get("x-api-key") != KEY and request.headers.get("Authorization") != f"Bearer {KEY}":
        return _failure(error(401, "authentication_error"))
    return None if model == MODEL else _failure(error(404, "not_found_error"))


def _need(holds, otherwise):
    if not holds:
        raise Broken(otherwise)


def _signature(body, upto, thought):
    """A thinking block is bound to the system prompt, the tools and every earlier message."""
    bound = [body.get("system"), body.get("tools"), body["messages"][:upto], thought]
    return sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def _check(body):
    _need(not body.keys() & {"temperature", "top_p", "top_k"}, "sampling parameters are gone")
    _need(body.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), "forced tool choice")
    _need(body.get("thinking", {"type": "adaptive"})["type"] == "adaptive", "thinking cannot be set")
    _need(json.dumps(body).count('"cache_control"') <= 4, "too many cache breakpoints")
    schemas = [each["input_schema"] for each in body.get("tools", []) if each.get("strict")]
    for schema in [*schemas, body.get("output_config", {}).get("format", {}).get("schema", {})]:
        _check_schema(schema)
    unanswered = []
    for index, message in enumerate(body["messages"]):
        blocks = message["content"]
        _need(blocks, "empty content")
        for block in blocks:
            _need(block.keys() - {"type"} <= _FIELDS[block["type"]], f"extra fields in {block}")
            _need(None not in block.values() and block.get("text") != "", f"an empty field in {block}")
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        _need(sorted(results) == unanswered, "every tool_use needs its tool_result in the next message")
        _need(all(block["type"] == "tool_result" for block in blocks[: len(results)]), "results come before text")
        unanswered = sorted(block["id"] for block in blocks if block["type"] == "tool_use")
        if message["role"] == "assistant":
            intact = blocks[0].get("signature") == _signature(body, index, blocks[0].get("thinking"))
            _need(intact, "a thinking block is missing, changed, or bound to a different conversation")
    last = body["messages"][-1]
    _need(last["role"] == "user" or last["content"][-1].get("text") == "(paused)", "assistant prefill")


def _check_schema(schema):
    _need(not schema.keys() & _UNSUPPORTED, f"unsupported keyword in {schema}")
    _need(schema.get("type") != "object" or schema.get("additionalProperties") is False, "an object must be closed")
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for child in [*children, *([schema["items"]] if "items" in schema else [])]:
        _check_schema(child)
