"""Any server of the OpenFeature Remote Evaluation Protocol, which can only read."""

from urllib.parse import quote

from activities.flags.provider import Absence, FlagError
from activities.flags.web import WebProvider


class Ofrep(WebProvider):
    async def read(self, key: str) -> bool | Absence:
        base = self.flags.url.rstrip("/").removesuffix("/ofrep/v1")
        url = f"{base}/ofrep/v1/evaluate/flags/{quote(key, safe='')}"
        with self.asking():
            response = await self.ask("POST", url, {"context": {"targetingKey": "twiceshy"} | self.flags.context})
            if response.status_code == 404 and "FLAG_NOT_FOUND" in response.text:  # any other 404 is a wrong URL
                # flagd before 0.16 gives a disabled flag this code too, and tells them apart only in the details.
                return False if response.json().get("errorDetails") == f"flag `{key}` is disabled" else "missing"
            evaluation = response.raise_for_status().json()
        match evaluation:
            case {"reason": "ERROR"}:
                pass  # a value beside an error is only a fallback
            case {"value": bool(value)}:
                return value
            case {"reason": "DISABLED"}:
                return False
        raise FlagError(f"the flag service gave neither true nor false for {key}", response.text)
