import os
import shutil

import pytest
from documents import as_pdf
from openpyxl import load_workbook
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None and not os.environ.get("CI"), reason="needs Chromium on the PATH")

TEXTS = [
    "Podjetje je prejelo čudovito nagrado.",
    "=HYPERLINK(1) <img src=x> Acme is bankrupt.",
    "قتل العشرات في الحريق.",
    "会议星期一举行。",
]
ARTICLES = "title;outlet;date;text\n" + "".join(
    f"Story {at};Post;2024-0{at}-01;{text}\n" for at, text in enumerate([*TEXTS, ""], 1)
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address):
    page, trouble = browser.new_page(), []
    page.route(
        lambda url: not url.startswith(address), lambda route: (trouble.append(route.request.url), route.abort())
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.goto(address)
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def upload(page, saved):
    def choose(content, name="my news.csv"):
        page.get_by_role("tab", name="Upload a file").click()
        page.get_by_label("File", exact=True).set_input_files(saved(content, name))
        expect(page.locator("#file-result")).to_be_empty()
        page.get_by_role("button", name="Classify the file").click()

    return choose


def test_pasting_samples_and_targets(page):
    box, verdict = page.get_by_label("Article", exact=True), page.locator(".verdict")
    box.fill("It rained on Monday. The company <img src=x> went bankrupt.")
    page.get_by_role("button", name="Classify", exact=True).click()
    expect(verdict).to_have_text("negative")
    expect(page.locator(".text")).to_have_text(box.input_value())
    expect(page.locator(".strongest li").first).to_contain_text("went bankrupt")
    expect(page.locator(".caption")).to_contain_text("pulls towards")
    box.fill("")
    expect(verdict).to_have_count(0)
    page.get_by_role("button", name="Classify", exact=True).click()
    expect(page.locator("#text-message")).to_have_text("Paste an article first.")
    for sample, label in (("About Acme", "positive"), ("About Borex", "negative")):
        page.get_by_role("button", name=sample).click()
        expect(verdict).to_have_text(label)


def test_a_file_from_its_rows_to_its_download_and_report(page, upload, tmp_path):
    upload(ARTICLES)
    rows = page.locator("#rows > li")
    expect(page.locator("#counts > div")).to_have_text(["2 negative", "1 neutral", "1 positive", "1 with no label"])
    expect(rows.first).to_contain_text("Row 1 · Post · 2024-01-01")
    assert "None" not in rows.last.inner_text()
    page.get_by_label("Order").select_option(label="Most negative first")
    assert [row.get_attribute("data-row") for row in rows.all()][2:] == ["4", "1", "5"]
    page.get_by_role("button", name="Story 2").click()
    expect(page.locator("#rows .text")).to_have_text(TEXTS[1])
    with page.expect_download() as started:
        page.locator("#file-result a").first.click()
    assert started.value.suggested_filename == "my news-sentiment.xlsx"
    started.value.save_as(tmp_path / "out.xlsx")
    cells = load_workbook(tmp_path / "out.xlsx").active["D"][1:5]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in TEXTS]
    with page.expect_popup() as opened:
        page.get_by_role("link", name="summary report").click()
    expect(opened.value.locator("h1")).to_have_text("Sentiment in my news.csv")


def test_a_refused_file_clears_the_results_and_says_why(page, upload):
    message = page.locator("#file-message")
    page.get_by_role("tab", name="Upload a file").click()
    page.get_by_role("button", name="Classify the file").click()
    expect(message).to_have_text("Choose a file first.")
    upload(ARTICLES)
    expect(page.locator("#rows")).to_be_visible()
    for content, name, reason in [
        ("text\n" + "Rain.\n" * 2001, "a.csv", "over 2,000 rows"),
        ("id,text\n", "b.csv", "no rows below it"),
        (b"PK", "c.xlsx", "c.xlsx is not a readable"),
        (as_pdf([]), "d.pdf", "may be a scan"),
        (b"a" * 5_000_001, "e.txt", "over 5 MB"),
    ]:
        upload(content, name)
        expect(message).to_contain_text(reason)
        expect(page.locator("#file-result")).to_be_empty()


def test_the_encoding_and_the_column_are_choices_and_a_file_shows_progress(page, upload):
    button = page.get_by_role("button", name="Classify the file")
    upload(("id,zgodba\n" + "".join(f"{at},Acme je šel v stečaj leta {at}.\n" for at in range(400))).encode("cp1250"))
    expect(page.locator("#file-message")).to_contain_text("Choose its encoding above.")
    page.get_by_label("Encoding").select_option("windows-1250")
    button.click()
    expect(page.locator("#file-message")).to_contain_text("Choose the text column above")
    page.get_by_label("Text column").select_option("zgodba")
    page.locator("#file-about").fill("Acme")
    button.click()
    expect(page.locator("progress")).to_be_visible()
    expect(page.locator("#file-result h2")).to_have_text("my news.csv, about Acme")
    expect(page.locator("#rows > li").first).to_contain_text("šel v stečaj")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_small_phone(page, upload, scheme):
    def luminance(selector, part):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{part}")
        channels = [((int(value) / 255 + 0.055) / 1.055) ** 2.4 for value in colour[4:-1].split(",")]
        return 0.05 + sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), channels, strict=True))

    page.set_viewport_size({"width": 320, "height": 600})
    page.emulate_media(color_scheme=scheme)
    page.get_by_role("button", name="Arabic").click()
    expect(page.locator(".text")).to_have_css("direction", "rtl")
    expect(page.locator("#text")).to_have_css("direction", "rtl")
    hint, paper = luminance(".note", "color"), luminance("body", "backgroundColor")
    assert max(hint / paper, paper / hint) > 4.5 and (paper < 0.1) == (scheme == "dark")
    card, figure = page.locator("article").bounding_box(), page.locator(".bars .number").first.bounding_box()
    assert figure["x"] + figure["width"] < card["x"] + card["width"]
    upload(ARTICLES)
    page.get_by_role("button", name="Story 3").click()
    expect(page.locator("#rows .text")).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
