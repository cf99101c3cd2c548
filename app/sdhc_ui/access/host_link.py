"""The secret link that makes a browser the host.

Addresses and headers such as Host say nothing about who is asking: behind a proxy, every request looks local.
"""

import hashlib
import hmac
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sdhc.paths import data_folder

ROLE_VARIABLE = "SDHC_ROLE"
PARAMETER = "token"
TOKEN_FILE = "host-token"
TOKEN_BYTES = 24
COOKIE_SECONDS = 365 * 24 * 60 * 60
WRONG_TOKEN = (
    "This is not this app's host link. Copy the whole link from the terminal where the app was started, "
    f"or remove {PARAMETER}=... from the address to come in as a visitor."
)


def forced_role() -> Literal["host", "visitor"] | None:
    """The role that SDHC_ROLE gives everyone, if it is set. A misspelt value must not let anyone in."""
    role = os.environ.get(ROLE_VARIABLE)
    if not role:
        return None
    return "host" if role == "host" else "visitor"


def is_host(cookies: Mapping[str, str]) -> bool:
    role = forced_role()
    if role:
        return role == "host"
    return _is_token(cookies.get(cookie_name(), ""))


def token() -> str:
    """The secret. It is kept with the user's data, so that the link and the cookie outlive a restart."""
    return _token_in(data_folder() / TOKEN_FILE)


def cookie_name() -> str:
    """A browser shares cookies between ports, so two apps with different secrets need different names."""
    return f"sdhc_host_{hashlib.sha256(token().encode()).hexdigest()[:8]}"


def _is_token(offered: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), token().encode())


@cache
def _token_in(path: Path) -> str:
    with suppress(OSError, UnicodeDecodeError):
        stored = path.read_text("ascii").strip()
        # An emptied or shortened file would be easy to guess.
        if re.fullmatch(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}", stored):
            return stored
    new_token = secrets.token_hex(TOKEN_BYTES)
    try:
        _write_privately(path, new_token)
    except OSError as error:
        print(f"Could not write {path}: {error.strerror}. The host link will change at a restart.", file=sys.stderr)
    return new_token


def _write_privately(path: Path, content: str) -> None:
    """A temporary file has mode 0600 from its first moment, and keeps it when it is renamed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete_on_close=False) as file:
        file.write(content)
        file.close()
        Path(file.name).replace(path)


class SwapTokenForCookie:
    """ASGI middleware that takes the token out of the address, which lecturers project and share."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and PARAMETER in Request(scope).query_params:
            response = _respond_to_token(Request(scope))
            await response(scope, receive, send)
        else:
            await self.app(scope, receive, send)


def _respond_to_token(request: Request) -> Response:
    redirect = RedirectResponse(_address_without_token(request), 303, {"Cache-Control": "no-store"})
    if forced_role():
        return redirect
    if not _is_token(request.query_params[PARAMETER]):
        return PlainTextResponse(WRONG_TOKEN, 403)
    is_https = request.scope["scheme"] == "https"
    redirect.set_cookie(cookie_name(), token(), COOKIE_SECONDS, secure=is_https, httponly=True, samesite="lax")
    return redirect


def _address_without_token(request: Request) -> str:
    """A relative address, because a proxy may serve the app under another name and path than those we see."""
    last_segment = quote(request.scope["path"].rpartition("/")[2])
    query = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != PARAMETER])
    return f"./{last_segment}?{query}" if query else f"./{last_segment}"
