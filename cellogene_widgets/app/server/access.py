"""Who may use the server: those with its token, and a browser that has shown the token once.

Such a browser holds a cookie, which it would also send on behalf of other sites' pages. So the
cookie counts only in requests that the user made, or one of the server's own pages.
"""

import html
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jupyter_server.base.handlers import JupyterHandler
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher
from tornado.web import Application, RequestHandler

_EXPLANATION = (
    "This cellogene server needs its token. Open the whole address that the command printed in "
    "its terminal, which ends in ?token=..., or ask whoever started it for that address.\n"
)


class NotAdmitted(Matcher):
    """Matches every request that must go to the `Entrance`, whatever its path."""

    def __init__(self, application: Application) -> None:
        self._application = application

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        """Return None if the request may go on."""
        identity = self._application.settings["identity_provider"]
        handler = RequestHandler(self._application, request)  # Jupyter reads requests through one
        if _is_page(request) and "token" in request.query_arguments:
            return {}
        if _has_token(handler) or (identity.get_user_cookie(handler) and not _is_foreign(request)):
            return None
        return {}


class Entrance(JupyterHandler):
    """Gives a browser with the token its cookie, and tells everyone else what is missing."""

    async def prepare(self) -> None:  # type: ignore[override]
        """Answer a request of any method."""
        user = await self.identity_provider.get_user(self)  # type: ignore[misc]
        self.current_user, foreign = user, _is_foreign(self.request)
        admitted = _has_token(self) or (user is not None and not foreign)
        self.set_status(200 if admitted else 403)
        self.set_header("Cache-Control", "no-store")
        if not _is_page(self.request):
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            await self.finish(_EXPLANATION)
            return
        page = self.settings["voila_jinja2_env"].get_template("entrance.html")
        wrong = bool(self.get_query_argument("token", ""))
        await self.finish(page.render(admitted=admitted, foreign=foreign, wrong=wrong))


def write_redirect(address: str) -> Path:
    """Write a page that leads to an address, and that only this user can read.

    A browser is given this file, since every user of a machine can read its command line.
    """
    # A browser installed as a snap can read neither /tmp nor hidden folders.
    home = os.environ.get("HOME", "")
    folder = home if Path("/snap").is_dir() and os.access(home, os.W_OK) else None
    descriptor, name = tempfile.mkstemp(".html", "open-cellogene-", folder)
    target = html.escape(address)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">'
            f'<title>cellogene</title><a href="{target}">Open cellogene</a>'
        )
    return Path(name)


def _has_token(handler: RequestHandler) -> bool:
    identity = handler.settings["identity_provider"]
    # Arguments are read as bytes, since a request may hold any.
    given = handler.request.query_arguments.get("token", [b""])[-1]
    given = given or handler.request.headers.get("Authorization", "").rpartition(" ")[2].encode()
    return secrets.compare_digest(given, identity.token.encode())


def _is_page(request: HTTPServerRequest) -> bool:
    """Tell whether a browser is going to show the answer."""
    return request.method == "GET" and "text/html" in request.headers.get("Accept", "")


def _is_foreign(request: HTTPServerRequest) -> bool:
    """Tell whether a page of another server made the request, even one on this machine."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out of websockets, and of plain HTTP to other machines.
    source = request.headers.get("Origin") or request.headers.get("Referer")
    return source is not None and urlsplit(source).netloc != request.host
