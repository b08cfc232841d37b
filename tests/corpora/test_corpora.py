import json
import time
import zipfile
from dataclasses import replace

import pytest
from datasets import load_dataset
from helpers import ROOT, serving, without_package

from longdoc_sentiment.corpora import articles, catalogue, downloading
from longdoc_sentiment.errors import TransferError
from longdoc_sentiment.storage import cache_folder

SCORES = "Ann1\tAnn2\tAnn3\tAnn4\tAnn5\tAnn6\tavg_sentiment\tsd_sentiment\tsentiment"
TEXTS = ['"Odprt narekovaj', "NA", "", 'Zaprt narekovaj"']
ENDINGS = [f"1\t\t2\t\t\t\t1.5\t0.7\t{label}" for label in ("negative", "neutral", "positive", "neutral")]


def sentinews_file(keys, cells):
    lines = [f"{cells(at, text)}\t{ending}\n" for at, (text, ending) in enumerate(zip(TEXTS, ENDINGS, strict=True))]
    return f"{keys}\t{SCORES}\n{''.join(lines)}".encode()


SENTINEWS = {
    "SentiNews_document-level.txt": sentinews_file(
        "nid\tmain_url\turl\ttitle\tkeywords\tcontent\tdate\tauthor",
        lambda at, text: f"{at}\tm\tu\tNaslov\t\t{text}\t2010-01-02\t",
    ),
    "SentiNews_paragraph-level.txt": sentinews_file("nid\tpid\tcontent", lambda at, text: f"{at}\t1\t{text}"),
    "SentiNews_sentence-level.txt": sentinews_file("nid\tpid\tsid\tcontent", lambda at, text: f"{at}\t1\t2\t{text}"),
}
REVIEWS = 'Dobry " hotel . __label__meta_plus_m\nNA __label__meta_amb\n'


def serve_sentinews(method, path, body, headers):
    return 200, SENTINEWS[path.rpartition("/")[2]]


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    monkeypatch.setenv("LONGDOC_SENTIMENT_CACHE", str(tmp_path / "cache"))

    def point(name, address):
        corpus = catalogue.CORPORA[name]
        monkeypatch.setitem(
            catalogue.CORPORA, name, replace(corpus, urls={own: f"{address}/{own}" for own in corpus.urls})
        )

    return point


def test_sentinews_opens_without_the_package(cli, point_at, tmp_path):
    with serving(serve_sentinews) as address:
        point_at("sentinews", address)
        assert "4 rows, but 10,427 were published" in cli("dataset", "sentinews", "-o", tmp_path / "out").err
    documents, names, paragraphs = without_package(f"""
import json, datasets
default, paragraphs = (datasets.load_dataset({str(tmp_path / "out")!r}, name)["train"] for name in (None, "paragraph"))
print(json.dumps([default[:], default.features["label"].names, paragraphs[:]]))
""")
    assert (documents["text"], documents["label"], names) == (TEXTS, [0, 1, 2, 1], ["negative", "neutral", "positive"])
    assert (documents["Ann1"][0], documents["Ann2"][0], documents["title"][0]) == (1, None, "Naslov")
    assert (paragraphs["id"][2], paragraphs["document_id"]) == ("2-1", documents["id"])


def test_a_corpus_name_works_in_place_of_a_file(cli, point_at, checkpoint):
    with serving(serve_sentinews) as address:
        point_at("sentinews", address)
        assert json.loads(cli("evaluate", "sentinews:paragraph", "--model", checkpoint, "--json").out)["n"] == 2
        (cache_folder("corpora") / "sentinews/document/train.parquet").write_text("damaged")
        assert json.loads(cli("evaluate", "sentinews", "--model", checkpoint, "--json").out)["n"] == 2


def test_the_sentinews_card_loads_from_its_addresses(tmp_path):
    card = (ROOT / "hub_cards/sentinews/README.md").read_text(encoding="utf-8")
    with serving(serve_sentinews) as address:
        (tmp_path / "README.md").write_text(card.replace("https://www.clarin.si", address), encoding="utf-8")
        for config in ("document", "paragraph", "sentence"):
            rows = load_dataset(str(tmp_path), config)["train"][:]
            assert (rows["text"], rows["label"]) == ([text or None for text in TEXTS], [0, 1, 2, 1])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b"nid\tcont", {"Content-Length": 5000}), "Could not download"),
        ((200, b"<!DOCTYPE html><html>Sign in</html>"), "a web page in place of the file"),
        ((404, b""), "404"),
    ],
)
def test_a_bad_download_is_reported_and_not_kept(cli, point_at, tmp_path, reply, message):
    with serving(lambda *request: reply) as address:
        point_at("sentinews", address)
        said = cli("dataset", "sentinews", "-o", tmp_path / "out", status=1).err
    assert message in said and "https://hdl.handle.net/11356/1110" in said and "--source FOLDER" in said
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_reviews_keep_their_splits_and_languages(cli, tmp_path):
    (source := tmp_path / "source").mkdir()
    with zipfile.ZipFile(source / "multiemo.zip", "w") as archive:
        for name in ("all.text.train.pl", "all.text.dev.pl", "hotels.sentence.test.en"):
            archive.writestr(f"multiemo2/{name}.txt", REVIEWS)
    (source / "all.text.test.txt").write_text(REVIEWS)
    for name in ("multiemo", "polemo"):
        cli("dataset", name, "--source", source, "-o", tmp_path / name)
    assert set(load_dataset(str(tmp_path / "multiemo"))) == {"train", "validation"}
    for rows in (
        load_dataset(str(tmp_path / "multiemo"), "hotels_sentence_en"),
        load_dataset(str(tmp_path / "polemo")),
    ):
        assert (rows["test"][:]["text"], rows["test"][:]["label"]) == (['Dobry " hotel .', "NA"], [2, 3])


def test_croatian_articles_are_fetched_politely_and_once(cli, point_at, tmp_path, monkeypatch):
    monkeypatch.setattr(articles, "SECONDS_BETWEEN_REQUESTS", 0.05)
    monkeypatch.setattr(downloading, "FIRST_PAUSE_SECONDS", 0.2)
    body = "Tvornica je jučer otvorila novi pogon i zaposlila pedeset radnika iz okolnih sela. " * 3
    tagged = json.dumps(
        {"@context": "https://schema.org", "@type": "NewsArticle", "headline": "Novi pogon", "articleBody": body}
    )
    page = f'<html><head><script type="application/ld+json">{tagged}</script></head><body><p>Izbornik</p></body></html>'
    asked, times = [], []

    def respond(method, path, _, headers):
        if path == "/croatian.tsv":
            names = ("good", "flaky", "gone", "private/a", "moved")
            lines = [f"http://{headers['Host']}/{name}\tpositive\t{at}\n" for at, name in enumerate(names)]
            return 200, f"url\tlabel\tID\n{''.join(lines)}".encode()
        asked.append(path)
        times.append(time.monotonic())
        if path == "/flaky" and asked.count(path) == 1:
            return 503, b""
        special = {"/robots.txt": (200, b"User-agent: *\nDisallow: /private/"), "/gone": (404, b"")}
        return (special | {"/moved": (301, b"", {"Location": "/private/b"})}).get(path, (200, page.encode()))

    with serving(respond) as address:
        point_at("croatian", address)
        said = cli("dataset", "croatian", "-o", tmp_path / "first").err
        cli("dataset", "croatian", "-o", tmp_path / "second")
    assert "Recovered 2 of 5 articles (40%); dead link: 1; forbidden by robots.txt: 2" in said
    assert asked == ["/robots.txt", "/good", "/flaky", "/flaky", "/gone", "/moved"]
    assert times[1] - times[0] >= 0.05 and times[3] - times[2] >= 0.2
    assert load_dataset(str(tmp_path / "second"))["test"][:]["text"] == [f"Novi pogon. {body.strip()}"] * 2


def test_croatian_with_texts_is_accepted_but_never_pushed(cli, tmp_path):
    (tmp_path / "mine.tsv").write_text("ID\ttext\tlabel\n5\tDobre vijesti\tPositive\n")
    arguments = ("dataset", "croatian", "--source", tmp_path / "mine.tsv", "-o", tmp_path / "out")
    assert "CC BY-NC-ND" in cli(*arguments, "--push", "user/name", status=2).err
    cli(*arguments)
    assert load_dataset(str(tmp_path / "out"))["test"][0] == {"id": "5", "text": "Dobre vijesti", "label": 2, "url": ""}


@pytest.mark.parametrize(
    "rules",
    [
        "User-agent: *\nDisallow: /news/*",
        "User-agent: *\nAllow: /\nDisallow: /news/",
        "User-agent: *\nDisallow: /other\n\nUser-agent: *\nDisallow: /news",
        "\ufeffUser-agent: *\nDisallow: /news",
    ],
)
def test_robots_rules_follow_rfc_9309(rules, point_at, monkeypatch):
    monkeypatch.setattr(articles, "SECONDS_BETWEEN_REQUESTS", 0)
    asked = []
    with serving(lambda method, path, *_: asked.append(path) or (200, rules.encode())) as address:  # noqa: SIM117
        with pytest.raises(TransferError, match="forbidden by robots.txt: 1"):
            articles.fetch_articles([f"{address}/news/a"])
    assert asked == ["/robots.txt"]


def test_a_site_that_asks_for_hours_gets_a_message_and_no_sleep(point_at):
    with (
        serving(lambda *_: (429, b"", {"Retry-After": 7200})) as address,
        pytest.raises(TransferError, match="120 min"),
    ):
        articles.fetch_articles([f"{address}/news/a"])
