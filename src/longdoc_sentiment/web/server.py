"""Serves the page and the API."""

import asyncio
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from .. import __version__
from ..classifier import Classifier
from ..errors import InputError
from .api import api_routes
from .page import page_routes
from .service import Abandoned, Service, TooLarge
from .uploads import Uploads

_SECONDS_BETWEEN_DELETIONS = 300


@dataclass(frozen=True)
class RunningServer:
    local_url: str
    server: uvicorn.Server
    thread: threading.Thread

    def block_thread(self) -> None:
        """Until Ctrl-C."""
        try:
            while self.thread.is_alive():
                self.thread.join(0.5)
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        self.server.should_exit = True
        self.thread.join()


def build_app(classifier: Classifier) -> FastAPI:
    service, uploads = Service(classifier), Uploads()

    async def keep_deleting() -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_DELETIONS)
            uploads.delete_old()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        deleting = asyncio.create_task(keep_deleting())
        yield
        deleting.cancel()

    async def refuse(request: Request, error: Exception) -> JSONResponse:
        message = str(error).encode(errors="replace").decode()
        return JSONResponse({"error": message}, 413 if isinstance(error, TooLarge) else 400)

    # The interactive documentation is left out, because it loads its script from the internet.
    app = FastAPI(title="longdoc-sentiment", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    for kind in (InputError, Abandoned, ClientDisconnect):
        app.add_exception_handler(kind, refuse)
    app.include_router(api_routes(service))
    app.include_router(page_routes(service, uploads))
    return app


def launch(classifier: Classifier, host: str = "127.0.0.1", port: int = 7860) -> RunningServer:
    """Returns once the server is up; `block_thread()` on the result keeps it running."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        raise InputError(f"Cannot listen on {host}:{port}. Choose another with --port.") from None
    config = uvicorn.Config(build_app(classifier), log_config=None, access_log=False, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.01)
    return RunningServer(f"http://{f'[{host}]' if ':' in host else host}:{port}/", server, thread)
