"""Who may talk to the workbench. Any web page that its user visits can send requests to a loopback port."""

from dataclasses import dataclass
from secrets import compare_digest
from urllib.parse import urlencode

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

LOOPBACK_NAMES = frozenset({"127.0.0.1", "localhost", "::1"})
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    names: frozenset[str] | None = LOOPBACK_NAMES  # None is any name, and only safe with a token
    token: str | None = None

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._turn_away(request) or await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _turn_away(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        name, colon, port = host.rpartition(":")
        name, port = (name, port) if colon and port.isdecimal() else (host, "")
        if self.names is not None and name.strip("[]") not in self.names:
            return PlainTextResponse("The workbench does not answer to this host name.", 400)
        followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if from_elsewhere or headers.get("origin", f"http://{host}").partition("://")[2].lower() != host:
            return PlainTextResponse("The workbench takes no requests from other sites.", 403)
        if self.token is None:
            return None
        cookie = f"claimloop-token-{port}"  # cookies know nothing of ports
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            response = RedirectResponse(f"/{request.url.path.lstrip('/')}?{rest}".rstrip("?"), 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(cookie)):
            return None
        return PlainTextResponse(
            "This workbench needs its access token. Ask whoever started it for the whole link.", 401
        )

    def _is_token(self, given: str | None) -> bool:
        return bool(given and self.token and compare_digest(given.encode(), self.token.encode()))
