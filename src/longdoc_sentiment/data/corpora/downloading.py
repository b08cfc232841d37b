"""Downloads that are retried, checked and kept."""

from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from ... import __version__, progress
from ...errors import TransferError, first_line
from ...storage import cache_folder, digest, whole_file

USER_AGENT = f"longdoc-sentiment/{__version__}"
TIMEOUT_SECONDS = 30


def web_session(retries: int = 3) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    retry = Retry(retries, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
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
    advice = "Try again, or download it in a browser and pass its folder as --source."
    try:
        with web_session() as session, session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with whole_file(path) as temporary, temporary.open("wb") as file, progress.task(name, size) as advance:
                for block in response.iter_content(1 << 16):
                    if not file.tell() and is_web_page(block):
                        raise TransferError(f"{url} gave a web page in place of the file. {advice}")
                    advance(file.write(block))
    except requests.RequestException as error:
        raise TransferError(f"Could not download {url}: {first_line(error)}. {advice}") from None
    return path
