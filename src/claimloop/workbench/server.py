"""Serving the workbench."""

import socket
import webbrowser
from contextlib import suppress
from secrets import token_urlsafe
from threading import Thread

import uvicorn

from claimloop.api.ports import listen
from claimloop.state.study import StudyPath
from claimloop.workbench.app import create_app
from claimloop.workbench.guard import LOOPBACK_NAMES, Guard

_EVERY_ADDRESS = ("0.0.0.0", "::")


def open_workbench(
    study: StudyPath, port: int = 8765, *, share: str | None = None, browser: bool = True
) -> None:
    """Serve the workbench until interrupted: on this machine only, or with a token on the address `share`."""
    host, guard = share or "127.0.0.1", guard_for(share)
    app = create_app(study, guard)
    with listen(host, port) as listener:
        # asyncio does not set this on a socket that it is handed, and each page would wait 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        url = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={guard.token}" if guard.token else "")
        print(f"The workbench is at {url}\nPress Ctrl-C to close it.", flush=True)
        if share:
            print("Whoever has this link can read the corpus and change the study.", flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=3)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def guard_for(share: str | None) -> Guard:
    if not share:
        return Guard()
    return Guard(None if share in _EVERY_ADDRESS else LOOPBACK_NAMES | {share.lower()}, token_urlsafe(24))
