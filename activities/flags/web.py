"""What the providers that speak HTTP share."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from activities import credentials
from activities.flags.provider import FlagError, Provider, WantedFlags


class WebProvider(Provider):
    def __init__(self, flags: WantedFlags, http: httpx.AsyncClient) -> None:
        super().__init__(flags)
        self._http = http

    async def ask(self, method: str, url: httpx.URL | str, json: object = None) -> httpx.Response:
        if problem := credentials.problem(self.flags.auth):
            raise FlagError(problem)
        return await self._http.request(method, url, json=json, headers=credentials.headers(self.flags.auth))

    def is_refusal(self, status: int) -> bool:
        """A flag service is twiceshy's own dependency, so even a refused token says nothing about the plan."""
        return False

    @contextmanager
    def asking(self) -> Iterator[None]:
        """A bad status, no answer and an answer of the wrong shape all become `FlagError`."""
        try:
            yield
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            headline = f"the flag service answered {error.request.method} with {status}"
            raise FlagError(headline, error.response.text, status, refused=self.is_refusal(status)) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, RecursionError) as error:
            raise FlagError("the flag service gave no usable answer", f"{type(error).__name__}: {error}") from None
