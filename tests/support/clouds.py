"""Claude as Bedrock and Vertex serve it: the same rules for messages, in each cloud's own envelope."""

import json
import struct
from base64 import b64encode
from zlib import crc32

from aiohttp import web

from tests.support.anthropic import KEY, MODEL, VERSION, Broken, FakeAnthropic


class _Cloud(FakeAnthropic):
    def __init__(self):
        super().__init__()
        self.app = web.Application()
        self.app.router.add_post(self.path, self._messages)

    def _denial(self, request, body):
        if request.headers.get("Authorization") != f"Bearer {KEY}" or "x-api-key" in request.headers:
            return self._error(self.bad_key, "Authentication failed")
        return None if request.match_info["model"] == self.settings["model"] else self._error(*self.bad_model)

    def _check_envelope(self, request, body):
        is_structured = "output_config" in body or any("strict" in tool for tool in body.get("tools", []))
        if is_structured or body.get("anthropic_version") != VERSION or body.keys() & {"model", "cache_control"}:
            raise Broken("Extra inputs are not permitted")

    def _failure(self, step):
        return self._error(step["status"], step["body"]["error"]["message"])


class FakeBedrock(_Cloud):
    """It streams in AWS's binary frames, and has no pings."""

    path = "/model/{model}/invoke-with-response-stream"
    bad_key = 403
    bad_model = (400, "The provided model identifier is invalid.")

    @property
    def settings(self):
        return {"provider": "Bedrock", "region": "us-east-1", "model": f"global.anthropic.{MODEL}"}

    def _error(self, status, message):
        return web.json_response({"message": message}, status=status)

    def _events(self, events):
        frames = b"".join(_frame(event) for event in events if event["type"] != "ping")
        return web.Response(body=frames, content_type="application/vnd.amazon.eventstream")


class FakeVertex(_Cloud):
    """Its organisation has the default policy, which forbids structured outputs."""

    path = "/projects/shop/locations/global/publishers/anthropic/models/{model}:streamRawPredict"
    bad_key = 401
    bad_model = (404, "Publisher Model was not found.")

    @property
    def settings(self):
        return {"provider": "vertex", "region": "global", "project": "shop", "model": MODEL}

    def _error(self, status, message):
        return web.json_response([{"error": {"code": status, "message": message}}], status=status)


def _frame(event):
    if event["type"] == "error":
        names = {":message-type": "exception", ":exception-type": event["error"]["type"]}
        content = {"message": event["error"]["message"]}
    else:
        names = {":message-type": "event", ":event-type": "chunk"}
        content = {"bytes": b64encode(json.dumps(event).encode()).decode()}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(text)}s", len(name), name.encode(), 7, len(text), text.encode())
        for name, text in names.items()
    )
    payload = json.dumps(content).encode()
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
    return message + struct.pack(">I", crc32(message))
