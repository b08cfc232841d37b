"""Downloads that are retried, checked and kept."""

import logging
import time
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry
from urllib3 import BaseHTTPResponse

from .. import __version__, progress
from ..errors import TransferError, first_line
from ..storage import cache_folder, digest, whole_file

logger = logging.getLogger(__name__)

USER_AGENT = f"longdoc-sentiment/{__version__}"
TIMEOUT_SECONDS = 30
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 120


class _PatientRetry(Retry):
    """Pauses before the first retry too, says when a site asks for a long pause, and never sleeps for hours."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        asked = (response is not None and self.get_retry_after(response)) or 0
        if asked > LONGEST_PAUSE_SECONDS:
            raise TransferError(f"The site asks for a pause of {asked / 60:,.0f} minutes. Run the same command then.")
        seconds = max(asked, FIRST_PAUSE_SECONDS * 2 ** (len(self.history) - 1))
        if asked > 5:
            logger.info("The site asks for a pause, so waiting %.0f seconds.", seconds)
        time.sleep(seconds)


def web_session(retries: int = 3) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    retry = _PatientRetry(retries, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def is_web_page(start: bytes) -> bool:
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith((b"<!doctype html", b"<html", b"<?xml"))


def download(url: str, name: str) -> Path:
    """A cut-off download, or a web page in place of the file, is an error and is not kept."""
    path = cache_folder("downloads") / digest(url) / name
    if path.exists():
        return path
    try:
        with web_session() as session, session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with whole_file(path) as temporary, temporary.open("wb") as file, progress.task(name, size) as advance:
                for block in response.iter_content(1 << 16):
                    if not file.tell() and is_web_page(block):
                        raise TransferError(f"{url} gave a web page in place of the file.")
                    advance(file.write(block))
    except requests.RequestException as error:
        raise TransferError(f"Could not download {url}: {first_line(error)}.") from None
    return path
