"""Fetches news articles from their links, politely: robots.txt, a pause between requests, and a cache."""

import json
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

import requests

from .. import progress
from ..errors import TransferError, require_extra
from ..storage import cache_folder, digest, read_cached_json, write_text
from .downloading import TIMEOUT_SECONDS, USER_AGENT, web_session

if TYPE_CHECKING:
    from protego import Protego

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_REQUESTS = 1.0
_MOST_REDIRECTS, _MOST_FAILURES_IN_A_ROW = 5, 10


class _Missing(Exception):
    """Why an article could not be had."""


class _PoliteClient:
    def __init__(self, session: requests.Session) -> None:
        self.session, self.last_request = session, -math.inf
        self.rules: dict[str, Protego] = {}

    def page(self, url: str) -> bytes:
        """Redirects are followed here, so that each address on the way is checked against its own robots.txt."""
        for _ in range(_MOST_REDIRECTS):
            if urlsplit(url).scheme not in ("http", "https"):
                raise _Missing("not a web address")
            rules = self._rules(urljoin(url, "/robots.txt"))
            if not rules.can_fetch(url, USER_AGENT):
                raise _Missing("forbidden by robots.txt")
            response = self._get(url, float(rules.crawl_delay(USER_AGENT) or 0), allow_redirects=False)
            if response.status_code in (404, 410):
                raise _Missing("dead link")
            response.raise_for_status()
            if not response.is_redirect:
                return response.content
            url = urljoin(url, response.headers["Location"])
            if urlsplit(url).path in ("", "/"):
                raise _Missing("dead link")  # the front page is not the article
        raise _Missing("dead link")

    def _rules(self, url: str) -> "Protego":
        from protego import Protego

        if url not in self.rules:
            response = self._get(url)
            if response.status_code not in (404, 410):  # only a missing file means that all is allowed
                response.raise_for_status()
            self.rules[url] = Protego.parse(response.content.decode("utf-8-sig", "replace") if response.ok else "")
        return self.rules[url]

    def _get(self, url: str, pause: float = 0.0, allow_redirects: bool = True) -> requests.Response:
        time.sleep(max(0.0, self.last_request + max(pause, SECONDS_BETWEEN_REQUESTS) - time.monotonic()))
        try:
            return self.session.get(url, timeout=TIMEOUT_SECONDS, allow_redirects=allow_redirects)
        finally:
            self.last_request = time.monotonic()


def fetch_articles(urls: Sequence[str]) -> dict[str, dict[str, str]]:
    """`text` and `title` for each link that still works. Settled answers are cached; failed requests are tried anew."""
    require_extra("croatian", "trafilatura", "protego")
    results: dict[str, dict[str, str]] = {}
    failures = 0
    with web_session() as session, progress.task("Fetching articles", len(set(urls))) as advance:
        client = _PoliteClient(session)
        for url in dict.fromkeys(urls):
            try:
                results[url], failures = _article(client, url), 0
            except requests.RequestException as error:
                results[url], failures = {"problem": "no answer"}, failures + 1
                if failures == _MOST_FAILURES_IN_A_ROW:
                    raise TransferError(f"The site stopped answering ({error}). The same command resumes.") from None
            advance(1)
    articles = {url: result for url, result in results.items() if "problem" not in result}
    for url in results.keys() - articles.keys():
        logger.info("%s: %s", results[url]["problem"], url)
    problems = Counter(result["problem"] for result in results.values() if "problem" in result)
    summary = f"Recovered {len(articles):,} of {len(results):,} articles ({len(articles) / max(1, len(results)):.0%})"
    summary += "".join(f"; {problem}: {count:,}" for problem, count in problems.items())
    if not articles:
        raise TransferError(f"{summary}.")
    logger.log(logging.WARNING if problems else logging.INFO, "%s.", summary)
    return articles


def _article(client: _PoliteClient, url: str) -> dict[str, str]:
    path = cache_folder("articles") / f"{digest(url)}.json"
    result = read_cached_json(path)
    if result is None:
        try:
            result = _extract(client.page(url))
        except _Missing as reason:
            result = {"problem": str(reason)}
        write_text(path, json.dumps(result))
    return result


def _extract(page: bytes) -> dict[str, str]:
    """The paper's text is the headline, a full stop, then the body. `baseline` reads JSON-LD's articleBody first."""
    import trafilatura

    is_tagged = b'"articleBody"' in page
    body = trafilatura.baseline(page)[1] if is_tagged else trafilatura.extract(page, include_comments=False)
    title = (trafilatura.extract_metadata(page).title or "").strip()
    body = (body or "").strip().removeprefix(f"{title}\n").strip()
    if not body:
        raise _Missing("no article on the page")
    return {"title": title, "text": f"{title}. {body}" if title else body}
