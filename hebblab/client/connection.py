"""Requests to a lab's API: finding it, signing in, retrying, and raising its refusals."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from hebblab import discovery, strict_json
from hebblab.errors import Refusal

RETRY_SECONDS = 30
"""How long to keep trying a server that has answered before, and may be restarting."""


class ServerError(Refusal):
    """The server refused a request, or could not be reached (`status` is then 503)."""

    def __init__(self, detail: str, status: int = 503, field: str | None = None) -> None:
        super().__init__(detail)
        self.status, self.field = status, field


def path_of(*steps: str) -> str:
    return "".join(f"/{quote(step, safe='')}" for step in steps)


class Connection:
    def __init__(self, url: str | None, token: str | None, *, anonymous: bool = False) -> None:
        self.url = lab_url(url)
        token = None if anonymous else _token(self.url, token)
        address = httpx.URL(self.url)
        self._answered = False
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(600, connect=10),
            # Loading certificates takes longer than a run, and plain HTTP has no use for them.
            verify=address.scheme != "http",
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        response = self.send(method, path, body, query)
        return strict_json.loads(response.content) if response.content else None

    def items(self, path: str, **query: Any) -> Iterator[Any]:
        """Every item of a list, fetching each page when it is reached."""
        while True:
            page = self.json("GET", path, **query)
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def submit(self, path: str, body: Any, wait: float = 0) -> dict[str, Any]:
        """Post something that must be made only once, however often the request is retried."""
        once = {"Idempotency-Key": secrets.token_urlsafe(16)}
        return dict(self.send("POST", path, body, {"wait": wait or None}, once).json())

    def download(self, path: str, query: dict[str, Any]) -> Iterator[bytes]:
        with closing(self.send("GET", path, query=query, stream=True)) as response:
            try:
                yield from response.iter_bytes()
            except httpx.TransportError as error:
                raise ServerError(f"The download from {self.url} broke off: {error}") from None

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: dict[str, Any] | None = None,
        headers: dict[str, str] | None = None,
        stream: bool = False,
        **options: Any,
    ) -> httpx.Response:
        headers = dict(headers or {})
        if body is not None:
            options["content"], headers["Content-Type"] = (
                strict_json.dumps(body),
                "application/json",
            )
        given = {name: value for name, value in (query or {}).items() if value is not None}
        request = self._http.build_request(method, path, params=given, headers=headers, **options)
        repeatable = method == "GET" or "Idempotency-Key" in headers
        deadline = None
        while True:
            try:
                return self._once(request, stream)
            except ServerError as error:
                deadline = deadline or time.monotonic() + RETRY_SECONDS
                passing = self._answered and error.status in (502, 503, 504)
                if not (repeatable and passing) or time.monotonic() > deadline:
                    raise
            time.sleep(0.5)

    def _once(self, request: httpx.Request, stream: bool) -> httpx.Response:
        try:
            response = self._http.send(request, stream=stream)
            if not response.is_success:
                response.read()
        except httpx.TransportError as error:
            raise ServerError(f"The lab at {self.url} does not answer: {error}") from None
        if response.is_success:
            self._answered = True
            return response
        if response.headers.get("Content-Type") == "application/problem+json":
            problem = response.json()
            raise ServerError(problem["detail"], response.status_code, problem["field"])
        answer = f"{response.status_code} {response.reason_phrase}"
        raise ServerError(f"{self.url} answered {answer}. Is that the lab?", response.status_code)


def known_url() -> str | None:
    """The address in HEBBLAB_URL, or of this machine's lab, or of the last login."""
    url = os.environ.get("HEBBLAB_URL") or next((lab.url for lab in discovery.running()), None)
    return url or next(reversed(discovery.logins()), None)


def lab_url(url: str | None) -> str:
    """The address given, or else the one that is known."""
    url = url or known_url()
    if not url:
        raise ServerError("No lab is running here. Run `hebblab serve`, or `hebblab login URL`.")
    if not url.startswith(("http://", "https://")):
        raise ServerError(f"The lab's address must begin with http:// or https://. Got {url!r}.")
    return url.rstrip("/").removesuffix("/api/v1")


def _token(url: str, token: str | None) -> str:
    """A token that was found on this machine goes only to the lab that it is for."""
    token = token or os.environ.get("HEBBLAB_TOKEN") or discovery.logins().get(url, {}).get("token")
    if token:
        return token.strip()
    for server in discovery.running():
        if server.url == url.replace("//localhost:", "//127.0.0.1:"):
            return Path(server.token_file).read_text().strip()
    raise ServerError(f"Set HEBBLAB_TOKEN, or run `hebblab login {url}`.", 401)
