import pyarrow as pa
import pyarrow.parquet as pq
from documents import as_docx, as_pdf, nexis_text
from helpers import read


def test_shards_are_read_and_the_rest_is_named(predict, saved, tmp_path):
    saved("id,text\n1,Loss debt.\n", "in/a.csv")
    saved('{"ID": 2, "TEXT": "Profit award.", "outlet": "Post"}\n', "in/b.jsonl")
    pq.write_table(pa.table({"text": ["Debt."], "stars": pa.array([3], pa.int8())}), tmp_path / "in/c.parquet")
    for name in ("README.md", "prices.csv", "logo.png", ".hidden.txt"):
        saved("day,price\n1,2\n", f"in/{name}")
    said = predict(tmp_path / "in", "-o", output := tmp_path / "out.parquet").err
    assert "Skipped 3 files with no articles to read: 'logo.png', 'prices.csv', 'README.md'" in said
    assert [list(row.values())[:6] for row in read(output)] == [
        ["a.csv", "1", "Loss debt.", None, None, "negative"],
        ["b.jsonl", "2", "Profit award.", "Post", None, "positive"],
        ["c.parquet", None, "Debt.", None, 3, "negative"],
    ]
    assert pq.read_schema(output).field("stars").type == pa.int8()


def test_text_and_date_columns_are_united_and_our_own_files_are_not_articles(cli, predict, saved, tmp_path):
    saved("content,date\nLoss debt.,2024-01-01\n", "in/a.csv")
    update = (tmp_path / "in", "-o", output := tmp_path / "in/out.csv", "--update", "--report", tmp_path / "in/a.html")
    predict(*update)
    cli("sample", output, "-o", tmp_path / "in/sample.xlsx")
    saved("body,publishedAt\nProfit award.,2024-02-01\n", "in/b.csv"), saved("Debt.", "in/c.txt")
    predict(*update[:4])
    assert [(row["content"], row["date"]) for row in read(output)] == [
        ("Loss debt.", "2024-01-01"),
        ("Profit award.", "2024-02-01"),
        ("Debt.", ""),
    ]
    assert '"rows": 3' in cli("summarize", tmp_path / "in/o*.csv", "--json").out


def test_a_bad_document_gets_an_error_and_does_not_stop_the_folder(predict, saved, tmp_path):
    files = {"a.docx": as_docx(["Loss debt."]), "cut.docx": b"PK", "export.txt": nexis_text()}
    files |= {"locked.pdf": as_pdf(["Loss."], "secret"), "scan.pdf": as_pdf([]), "README.md": "Profit award."}
    for name, content in files.items():
        saved(content, f"in/{name}")
    pq.write_table(pa.table({"price": [1]}), tmp_path / "in/prices.parquet")
    predict(tmp_path / "in", "-o", tmp_path / "out.csv")
    rows = {row["file"]: row for row in read(tmp_path / "out.csv")}
    assert list(rows) == sorted(files) and rows["a.docx"]["predicted_label"] == "negative"
    assert rows["export.txt"]["outlet"] == "Valley Times"
    for name, reason in {"cut.docx": "damaged", "locked.pdf": "password", "scan.pdf": "may be a scan"}.items():
        assert reason in rows[name]["error"] and not rows[name]["text"] + rows[name]["predicted_label"]


def test_files_and_patterns_are_read_once_and_outputs_never(predict, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        saved("text\nLoss debt.\n", f"{name}.csv")
    for output in ("first.csv", "first.csv", "second.csv"):
        predict("b.csv", "*.csv", ".", "-o", output, "--overwrite")
        assert [row["file"] for row in read(output)] == ["b.csv", "a.csv", "c.csv"]
    assert "is also an input" in predict(".", "-o", "a.csv", "--overwrite", status=2).err
    assert "No such file or folder: *.tsv" in predict("*.tsv", status=2).err
    assert "has no column named 'text'" in predict("a.csv", saved("day\n1\n", "d.csv"), status=2).err
