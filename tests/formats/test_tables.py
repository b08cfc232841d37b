import csv
import gzip
import io
import json
import tracemalloc
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from longdoc_sentiment import InputError
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.sources.opening import open_table, read_splits

ROWS = [
    ["007", 'Rekel je: "Čas teče",\nin odšel; nič več.', "negative"],
    ["2", "NATO", "neutral"],
    ["3", "nullity", "positive"],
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


CELLS = st.one_of(st.text(alphabet='ab1 ,;|"\n\tč', max_size=12), st.sampled_from(["text", "article", "id,text"]))
NAMES = st.text(alphabet='xy1 ,;"\n(', min_size=1, max_size=8).map(str.strip).filter(bool)


@st.composite
def tables(draw):
    header = draw(st.lists(NAMES, max_size=3, unique_by=lambda name: " ".join(name.split())))
    header.insert(draw(st.integers(0, len(header))), "text")
    row = st.lists(CELLS, min_size=len(header), max_size=len(header)).filter(lambda cells: "".join(cells).strip())
    return header, draw(st.lists(row, min_size=1, max_size=5))


@settings(max_examples=300)
@given(tables(), st.sampled_from(",;\t"), st.sampled_from(["csv", "quoted", "pandas", "openpyxl", "json"]))
def test_any_table_comes_back_cell_for_cell(tmp_path_factory, table, separator, writer):
    (header, cells), suffix = table, {"openpyxl": "xlsx", "json": "json"}.get(writer, "csv")
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    if writer == "pandas":
        pd.DataFrame(cells, columns=header).to_csv(path, sep=separator, index=False)
    elif writer == "json":
        pd.DataFrame(cells, columns=header).to_json(path)
    elif writer == "openpyxl":
        book = Workbook()
        for row in [header, *cells]:
            book.active.append(row)
        book.save(path)
    else:
        quoting = csv.QUOTE_ALL if writer == "quoted" else csv.QUOTE_MINIMAL
        path.write_bytes(delimited([header, *cells], separator, quoting=quoting).encode())
    assert open_table(path, ReadOptions()).columns == header
    assert [[cell or "" for cell in row] for row in rows(path)] == cells


@pytest.mark.parametrize(
    ("content", "texts", "skipped"),
    [
        (",type,full_text\n0,news,Up.\n1,article,Down.\n2,opinion,Flat.\n", ["Up.", "Down.", "Flat."], 0),
        ('id,text,"Mood\n(1-5)"\n1,Up.,5\n', ["Up."], 0),
        ('text,id\n"Fell to 1,200\nFell again.",1\n', ["Fell to 1,200\nFell again."], 0),
        ("Press cuttings, May\n\nid,text\n1,Up.\n", ["Up."], 2),
        ("Press cuttings, May\nid,text\n1,Up.\n", ["Up."], 1),
        ("Outlet,Post\nMade by,Eva\n\nid,text\n1,Up.\n", ["Up."], 3),
        ("id,tags (a; b),maintext\n1,x,Up.\n", ["Up."], 0),
        ("id,text,label\n1,Up.\n2,Down.,b\n", ["Up.", "Down."], 0),
    ],
)
def test_headers_and_what_stands_above_them(saved, caplog, content, texts, skipped):
    caplog.set_level("INFO", "longdoc_sentiment")
    table = open_table(saved(content), ReadOptions())
    (column,) = ReadOptions().document_columns(table)
    assert [row[column] for row in table.rows()] == texts
    assert (f"skipped {skipped} line" in caplog.text) == bool(skipped)


@pytest.mark.parametrize(
    "document",
    [
        {"status": "ok", "articles": [{"content": "Up."}, {"content": "Down."}], "errors": []},
        {"response": {"docs": [{"body": "Up."}, {"body": "Down."}]}},
        {"id": {"0": 1, "1": 2}, "text": {"0": "Up.", "1": "Down."}},
        {"columns": ["id", "text"], "index": [0, 1], "data": [[1, "Up."], [2, "Down."]]},
        {"a": {"comments": [{"text": "Ha"}], "text": "Up."}, "b": {"comments": [], "text": "Down."}},
        {"id": [1, 2], "text": ["Up.", "Down."]},
        ["Up.", "Down."],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_layouts_of_json(saved, document, indent):
    assert [row[-1] for row in rows(saved(json.dumps(document, indent=indent), "a.json"))] == ["Up.", "Down."]


def test_one_json_object_is_one_row(saved):
    assert rows(saved('{\n"authors": [{"name": "A"}],\n"maintext": "Up."\n}', "a.json")) == [[[{"name": "A"}], "Up."]]


def test_damaged_and_endless_files_are_refused_by_name(saved, tmp_path):
    book = Workbook()
    for number in range(2000):
        book.active.append(["text" if not number else f"Row {number}"])
    book.save(tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(tmp_path / "cut.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[:-500] if "sheet1" in name else whole.read(name))
    endless = saved(gzip.compress(b"a" * 10**7) * 100, "endless.csv.gz")
    tracemalloc.start()
    for path, message in [
        (tmp_path / "cut.xlsx", "cut.xlsx is not a readable .xlsx workbook"),
        (saved('{"text": ' + "[" * 2000 + "]" * 2000 + "}", "deep.json"), "deep.json, line 1: .* nested too deeply"),
        (endless, "endless.csv.gz, line 1: over 30,000,000 characters"),
    ]:
        with pytest.raises(InputError, match=message):
            rows(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


def test_thousands_of_blank_names_are_numbered(saved):
    columns = open_table(saved("," * 30_000 + "text\n"), ReadOptions()).columns
    assert len(set(columns)) == 30_001 and columns[-2:] == ["_30000", "text"]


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
        ("id\ttext\tlabel\n1\tUp.\nAnd up.\ta\n2\tDown.\tb\n", "line 2: 2 of the header's 3 cells"),
        ("id,text\n1,Up.\nAnd up.\n", "line 3: 1 of the header's 2 cells"),
        (",kind,story\na,news,Up\nb,article,Down\n", "Its columns are: '', 'kind', 'story'"),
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
    for prose, name in [
        ("Title\tBank fails\nDate\t2024-01-01\nBody\tThe bank is shut.\nIt was old.\n", "a.txt"),
        ("Bank fails\nThe court read the title, text, and annex of the law.\nIt is shut.\n", "piped"),
        ("The bank is shut.\nid,text\n1,Rain\n", "piped"),
    ]:
        assert rows(saved(prose, name)) == [[prose]]
    assert rows(saved("Export\n\nid;text\n1;Rain\n", "piped")) == [["1", "Rain"]]
    assert rows(saved("id\tcontent\n1\tRain\n", "b.txt")) == [["1", "Rain"]]
    assert labelled(saved("Dobry hotel . __label__meta_plus_m\nTak i nie __label__z_amb\n", "c.txt")) == [
        ["Dobry hotel .", "positive"],
        ["Tak i nie", "ambivalent"],
    ]
