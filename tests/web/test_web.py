import csv
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import tiny
from helpers import free_port
from longdoc_sentiment.web.app import launch
from playwright.sync_api import expect, sync_playwright

from longdoc_sentiment import Classifier
from longdoc_sentiment.web import service

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def address(checkpoint):
    page = launch(Classifier.from_pretrained(checkpoint), port=free_port())
    assert page.server_name == "127.0.0.1" and not page.analytics_enabled
    yield page.local_url
    page.close()


def test_twenty_clients_each_get_their_own_answer(address):
    rows = tiny.corpus(100, 6)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda row: requests.post(f"{address}classify", json=row, timeout=60).json(), rows))
    assert [own["label"] for own in answers] == [row["label"] for row in rows]
    assert [" ".join(passage["text"] for passage in own["passages"]) for own in answers] == [
        row["text"] for row in rows
    ]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": "a" * (service.MAX_TEXT_CHARACTERS + 1)}, 413, "the limit is 200,000"),
        ({"text": " "}, 400, "empty text"),
        (["text"], 400, "Send JSON"),
    ],
)
def test_refusals(address, body, status, message):
    response = requests.post(f"{address}classify", json=body, timeout=60)
    assert response.status_code == status and message in response.json()["error"]


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
def test_the_page_in_chromium(address, jsonl):
    outside = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.route(
            lambda url: not url.startswith(address), lambda route: (outside.append(route.request.url), route.abort())
        )
        expect.set_options(timeout=30_000)
        page.goto(address)
        page.get_by_role("textbox").first.fill("Loss <img src=x> crisis debt. Strike and loss.")
        page.get_by_role("button", name="Classify", exact=True).click()
        expect(page.locator(".verdict")).to_have_text("negative")
        expect(page.locator(".ld .text")).to_have_text("Loss <img src=x> crisis debt. Strike and loss.")

        page.get_by_role("tab", name="Upload a file").click()
        rows = tiny.corpus(6, 7)
        with page.expect_response(lambda response: response.request.method == "POST" and "upload" in response.url):
            page.locator("input[type=file]").first.set_input_files(jsonl(rows))
        expect(page.get_by_label("data.jsonl").first).to_be_visible()
        page.get_by_role("button", name="Classify the file").click()
        with page.expect_download() as started:
            page.locator("a[download='results.csv']").click()
        with open(started.value.path(), newline="") as file:
            assert [row["predicted_label"] for row in csv.DictReader(file)] == [row["label"] for row in rows]
    assert outside == []
