"""What every route needs: a body within its limit, and work that stops when its client leaves."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from typing import TypeVar

from starlette.requests import Request

from .service import TooLarge

_Result = TypeVar("_Result")
_SECONDS_BETWEEN_LOOKS = 0.25


async def limited_body(request: Request, most_bytes: int, refusal: str) -> bytes:
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > most_bytes:
            raise TooLarge(refusal)
    return bytes(body)


def in_thread(work: Callable[[], _Result]) -> "asyncio.Future[_Result]":
    """A thread of its own: in a pool, long requests that wait their turn would leave none for short ones."""
    done: Future[_Result] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    done.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    future = asyncio.wrap_future(done)
    future.add_done_callback(lambda finished: finished.cancelled() or finished.exception())  # no one may be left to ask
    return future


async def ticks(future: "asyncio.Future[_Result]") -> AsyncIterator[None]:
    """Yields a few times a second until it is done."""
    while not (await asyncio.wait([future], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
        yield


async def while_connected(request: Request, work: Callable[[threading.Event], _Result]) -> _Result:
    has_left = threading.Event()
    future = in_thread(lambda: work(has_left))
    async for _ in ticks(future):
        if await request.is_disconnected():
            has_left.set()
    return future.result()
