import datetime
import io
import socket
import zipfile

import documents
import docx
import pytest
from documents import ROWS, as_docx, as_page, as_pdf, as_rtf
from helpers import read

from longdoc_sentiment import InputError
from longdoc_sentiment.formats import pdf, word
from longdoc_sentiment.formats.dates import AmbiguousDate, read_date

PARAGRAPHS = [
    "Mill shuts",
    "The mill on the river is bankrupt, and all of its two hundred workers will lose their jobs before the summer, "
    "the Board of Directors said on Monday in Norhaven.",
    "Its café closed last year.",
]


@pytest.mark.parametrize(("name", "save"), [("a.docx", as_docx), ("a.RTF", as_rtf), ("a.pdf", as_pdf)])
def test_a_document_keeps_its_paragraphs(saved, name, save):
    assert read(saved(save(PARAGRAPHS), name)) == [{"text": "\n\n".join(PARAGRAPHS)}]


def test_a_pdf_joins_broken_words_and_pages(saved):
    assert read(saved(as_pdf(["The old mill is bank-\nrupt, and it is\nshut."]), "a.pdf")) == [
        {"text": "The old mill is bankrupt, and it is shut."}
    ]
    long = "the mill is shut and " * 400 + "that is all."
    assert read(saved(as_pdf([long]), "b.pdf")) == [{"text": long}]
    assert read(saved(as_pdf(PARAGRAPHS[:2], gap=0), "c.pdf")) == [{"text": "\n\n".join(PARAGRAPHS[:2])}]


def test_word_shows_tables_and_insertions_but_not_deletions(saved):
    document = docx.Document()
    paragraph = document.add_paragraph("Sales ")
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    for markup in (
        "<w:del {}><w:r><w:delText>rose</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>fell.</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(docx.oxml.parse_xml(markup.format(namespace)))
    document.add_table(1, 1).cell(0, 0).text = "Čas 时间"
    document.save(buffer := io.BytesIO())
    assert read(saved(buffer.getvalue(), "a.docx")) == [{"text": "Sales fell.\n\nČas 时间"}]


@pytest.mark.parametrize("paragraphs", [PARAGRAPHS[1:], ["The mill is bankrupt and will close."]])
def test_a_web_page_is_read_as_its_article_with_no_network(saved, monkeypatch, paragraphs):
    monkeypatch.setattr(socket, "socket", None)
    page = as_page("Mill shuts", paragraphs).replace("utf-8", "windows-1252").encode("cp1252")
    (row,) = read(saved(page, "a.html"))
    assert (row["title"], row["date"]) == ("Mill shuts", "2024-03-05")
    assert row["text"].removeprefix("Mill shuts\n\n") == "\n\n".join(paragraphs)


def test_a_cell_that_holds_a_page_is_read_as_its_article(predict, jsonl, tmp_path):
    rows = [{"text": as_page("Loss", ["Loss crisis debt strike loss crisis debt."])}, {"text": "Profit award."}]
    predict(jsonl(rows), "-o", tmp_path / "out.jsonl")
    page, plain = read(tmp_path / "out.jsonl")
    assert (page["text"], page["title"], page["date"]) == (rows[0]["text"], "Loss", "2024-03-05")
    assert "award" not in page["article_text"] and plain["article_text"] == "Profit award."
    assert (page["predicted_label"], plain["predicted_label"]) == ("negative", "positive")


EXPORTS = {
    "nexis.txt": documents.nexis_text().encode("utf-8-sig"),
    "uni.docx": as_docx(documents.nexis_uni()),
    "uni.rtf": as_rtf(documents.nexis_uni()),
    "uni.pdf": as_pdf(filter(None, documents.nexis_uni())),
    "factiva.rtf": as_rtf(documents.factiva(tagged=False)),
    "tagged.rtf": as_rtf(documents.factiva(tagged=True)),
    "factiva.html": f"<html><body>{''.join(f'<div>{line}</div>' for line in documents.factiva(False))}</body></html>",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_a_row_for_each_article(saved, caplog, name):
    assert read(saved(EXPORTS[name], name)) == ROWS
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", documents.nexis_text(9)), ("a.docx", as_docx(documents.nexis_uni(9)))],
    ids=["text", "word"],
)
def test_a_wrong_count_is_a_warning(saved, caplog, name, content):
    assert read(saved(content, name)) == ROWS
    assert "says that it has 9 articles, but 2 were found" in caplog.text


def test_files_past_a_limit_are_refused_before_they_are_read(saved, monkeypatch):
    with zipfile.ZipFile(bomb := saved(b"", "bomb.docx"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (word.MOST_XML_MEGABYTES + 1) * 10**6)
    with pytest.raises(InputError, match="unpacks to over 60 MB"):
        read(bomb)
    monkeypatch.setattr(pdf, "MOST_PAGES", 1)
    with pytest.raises(InputError, match="over 1 pages"):
        read(saved(as_pdf(["Line."] * 60), "a.pdf"))


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-05", "2024-03-05T23:30:00-08:00", "2024/3/5 09:00", "20240305", "5. 3. 2024", "05.03.24"),
        *("March 5, 2024", "Mar. 5th, 2024 9:00", "Tue, 05 Mar 2024 09:00:00 GMT", "Tuesday, March 5, 2024"),
        *("5. März 2024", "5 de marzo de 2024", "05-Mar-2024", 1709632800000, datetime.datetime(2024, 3, 5, 9)),
    ],
)
def test_dates_as_exports_write_them(written):
    assert read_date(written) == datetime.date(2024, 3, 5)


def test_dates_that_are_ambiguous_or_none():
    with pytest.raises(AmbiguousDate):
        read_date("05/03/2024")
    assert read_date("05/03/2024", "day first") == read_date("03/05/2024", "month first") == datetime.date(2024, 3, 5)
    assert read_date("3/25/2024") == read_date("25/3/2024") == datetime.date(2024, 3, 25)
    assert [read_date(cell) for cell in ("soon", "2024-13-01", "Room 5, 2024", "", None)] == [None] * 5
