import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from longdoc_sentiment import InputError
from longdoc_sentiment.data.examples import read_splits
from longdoc_sentiment.data.sources import ReadOptions, open_table

ROWS = [
    ["007", 'Rekel je: "Čas teče",\nin odšel; nič več.', "negative"],
    ["2", "NA", "neutral"],
    ["3", "null", "positive"],
]
HEADER = ["id", "text", "label"]


def delimited(rows, separator=",", **options):
    csv.writer(buffer := io.StringIO(), delimiter=separator, **{"lineterminator": "\n", **options}).writerows(rows)
    return buffer.getvalue()


CLEAN = delimited([HEADER, *ROWS])
SAVED = {
    "clean.csv": CLEAN.encode(),
    "semicolons.csv": delimited([HEADER, *ROWS], ";").encode(),
    "tabs.csv": delimited([HEADER, *ROWS], "\t").encode(),
    "quoted.CSV": delimited([HEADER, *ROWS], ";", quoting=csv.QUOTE_ALL, lineterminator="\r\n").encode("utf-8-sig"),
    "excel.txt": delimited([HEADER, *ROWS], "\t", lineterminator="\r\n").encode("utf-16"),
    "title.csv": f"News export, 2 January 2027\n\n{CLEAN}".encode(),
    "padded-title.csv": f"Text,,\n,,\n{CLEAN}".encode(),
    "gaps.csv": delimited([HEADER, [], ROWS[0], ["", "", ""], *ROWS[1:], []]).encode(),
    "case.csv": delimited([["ID", " Text ", "LABEL"], *([*row[:2], f" {row[2].title()} "] for row in ROWS)]).encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": "\r\n\r\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS).encode("utf-8-sig"),
    "array.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2).encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def labelled(path, **options):
    return [[own.document, own.label] for own in read_splits(path, ReadOptions(**options))["train"]]


def rows(path, **options):
    return [list(row.values()) for row in open_table(path, ReadOptions(**options)).rows()]


@pytest.mark.parametrize("name", SAVED)
def test_ordinary_ways_of_saving_give_the_clean_result(saved, name):
    assert labelled(saved(SAVED[name], name)) == [row[1:] for row in ROWS]


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in [["Export"], [], HEADER, ROWS[0], [], *ROWS[1:]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert rows(tmp_path / "book.xlsx") == ROWS


@given(st.lists(st.text(alphabet='ab ,;"\n\tč', min_size=1), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_properly_quoted_cell_comes_back(tmp_path_factory, texts, separator):
    path, table = tmp_path_factory.getbasetemp() / "any.csv", [[str(at), text] for at, text in enumerate(texts)]
    path.write_text(delimited([["id", "text"], *table], separator), encoding="utf-8")
    assert rows(path) == table


def test_a_megabyte_cell_and_a_single_column_with_commas(saved):
    assert rows(saved("text\nRain, then sun\n" + "a" * 10**6)) == [["Rain, then sun"], ["a" * 10**6]]


def test_a_legacy_code_page_is_refused_or_read_rightly(saved):
    path = saved(CLEAN.encode("cp1250"))
    with pytest.raises(InputError, match="--encoding windows-1250"):
        rows(path)
    assert rows(path, encoding="windows-1250") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"He said\n2,Fine\n', "line 2: a cell opens with a quote"),
        ('id,text\n1,"He said\n2,Fine\n3,"Quoted, well"\n', "line 2: a cell opens with a quote"),
        ('id,text,label\n1,"He said,a\n2,Fine,b\n3,A screen of 32",a\n', "line 2: a cell opens with a quote"),
        ("id,text,label\n1,Rain, then sun,a\n", "line 2: 4 cells under a header of 3"),
        ("id,kind,story\n1,article,Rain\n", "Its columns are: 'id', 'kind', 'story'"),
        ("text,text,label\na,b,c\n", "two columns named 'text'"),
        ("", "is empty"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        path = saved(content)
        rows(path)
        labelled(path)


def test_tabs_with_no_quoting_keep_stray_quotes(saved):
    table = [["1", '"He said'], ["2", '"No," she said.'], ["3", 'Yes"']]
    assert rows(saved("id\ttext\n" + "".join("\t".join(row) + "\n" for row in table), "a.tsv")) == table


def test_what_a_txt_file_is(saved):
    assert rows(saved("Text\n\nOne, two.\nThree.", "a.txt")) == [["Text\n\nOne, two.\nThree."]]
    assert rows(saved("id\tcontent\n1\tRain\n", "b.txt")) == [["1", "Rain"]]
    assert labelled(saved("Dobry hotel . __label__meta_plus_m\nTak i nie __label__z_amb\n", "c.txt")) == [
        ["Dobry hotel .", "positive"],
        ["Tak i nie", "ambivalent"],
    ]
