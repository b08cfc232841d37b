import json
import random
import sys
from collections import Counter

import lxml.html
import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, read, run
from openpyxl import load_workbook

from longdoc_sentiment import InputError, summarize
from longdoc_sentiment.summaries.copies import first_copies, signature

LABELS = ["negative", "neutral", "positive"]
WORDS = [f"word{number}" for number in range(2000)]


def story(rng, length=60):
    return " ".join(rng.choices(WORDS, k=length))


@pytest.fixture
def frame():
    """The model calls half of the negative articles neutral, and February is worse than January."""
    rng, rows = random.Random(0), []
    for at in range(1200):
        month = 1 + at % 2
        truth = rng.choices(LABELS, [month**2, 3, 2])[0]
        label = "neutral" if truth == "negative" and rng.random() < 0.5 else truth
        row = {
            "title": f"Story {at}",
            "text": f"={story(rng)}",
            "truth": truth,
            "outlet": ["Post", "Post", "Times"][at % 3],
        }
        row |= {"published_at": f"2024-{month:02}-{1 + at % 28:02}T09:00:00Z", "predicted_label": label}
        rows.append(row | {f"p_{name}": 0.8 if name == label else 0.1 for name in LABELS} | {"error": None})
    return pd.DataFrame([*rows, {"error": "empty text"}])


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "predictions.csv", index=False)
    return tmp_path / "predictions.csv"


def test_raw_counts_are_pandas_counts(cli, frame, path):
    done = cli("summarize", path, "--group-by=outlet", "--group-by=truth", "--period=month", "--json")
    found = json.loads(done.out)
    expected = frame.groupby(["outlet", "truth", frame.published_at.str[:7], "predicted_label"]).size().to_dict()
    assert {tuple(item.values())[:4]: item["n"] for item in found["shares"] if item["n"]} == expected
    assert found["left_out"] == {"empty text": 1} and found["shares"][0]["low"] is None
    assert "raw counts" in done.err and "--checked" in done.err
    overall = summarize(frame)
    assert overall.set_index("label").share.to_dict() == pytest.approx(
        frame.predicted_label.value_counts(True).to_dict()
    )
    assert overall.mean_polarity[0] == pytest.approx((frame.p_positive - frame.p_negative).mean())


def test_it_loads_no_model(path):
    imports = run(
        sys.executable, "-X", "importtime", *COMMAND[1:], "summarize", path, "--report", path.with_suffix(".html")
    )
    assert not any(f" {name}\n" in imports.stderr for name in ("torch", "transformers", "scipy", "matplotlib"))


@pytest.mark.parametrize("kind", ["xlsx", "csv", "jsonl", "parquet"])
def test_a_sample_comes_back_sorted_and_partly_filled_in(cli, frame, path, tmp_path, kind):
    cli("sample", path, "-n", 300, "-o", drawn := tmp_path / f"sample.{kind}", "--group-by=outlet")
    sample = pd.DataFrame(read(drawn))
    assert list(sample) == ["sample_id", "text", "label"] and not sample.label.any()
    assert Counter(sample.merge(frame, on="text").outlet) == {"Post": 200, "Times": 100}
    if kind == "xlsx":
        assert load_workbook(drawn).active.data_validations.dataValidation[0].formula1 == '"negative,neutral,positive"'
    assert "may hold labels" in cli("sample", path, "-o", drawn, status=2).err
    sample.loc[:249, "label"] = sample.merge(frame, on="text").truth.str.title()
    sample.assign(text="edited").sort_values("sample_id").to_csv(tmp_path / "filled.csv", sep=";", index=False)
    frame[::-1].to_csv(path, index=False)
    found = json.loads(cli("summarize", path, "--checked", tmp_path / "filled.csv", "--json").out)
    assert found["checked"] == 250
    negative, true_share = found["shares"][0], (frame.truth == "negative").mean()
    assert negative["n"] / 1200 < negative["low"] < true_share < negative["high"]


def test_samples_that_are_no_check_are_refused(cli, frame, path, tmp_path):
    cli("sample", path, "-n", 20, "--for=training", "-o", tmp_path / "sample.csv")
    sample = pd.DataFrame(read(tmp_path / "sample.csv"))
    for checked, message in [
        (sample, "no labels yet"),
        (sample.assign(label="neutral"), "drawn for training"),
        (sample.assign(label="bad"), "labels that the model does not give: 'bad'"),
        ([{"text": "Another story.", "label": "neutral"}], "not a sample of that file"),
        ([{"text": frame.text[0], "label": "neutral"}] * 2, "labels one row twice"),
    ]:
        with pytest.raises(InputError, match=message):
            summarize(frame, checked=checked)


def test_groups_with_few_checks_get_wide_intervals_and_targets_stay_apart(frame):
    frame = frame[:1200].assign(about=["Acme", "Borex"] * 600, mentions=1)
    checked = frame[:6:2].assign(label=frame.truth)
    found = summarize(frame, checked=checked).set_index(["about", "label"])
    assert (found.loc["Borex"].high - found.loc["Borex"].low == 1).all()
    assert (found.loc["Acme"].high - found.loc["Acme"].low).between(0.5, 0.9).all()


def test_copies_are_found_despite_edits():
    rng = random.Random(0)
    texts = [story(rng, 300) for _ in range(500)]
    copies = [f"LONDON (Wire) - {text[: -len(text) // 8].upper()}. {story(rng, 10)}" for text in texts[:100]]
    others = [f"{story(rng, 200)} {text[:600]}" for text in texts[:100]]
    first = first_copies(b"".join(map(signature, texts + copies + others)), np.zeros(700))
    assert first.tolist() == [*range(500), *range(100), *range(600, 700)]


def test_unique_counts_each_story_once(frame):
    repeated = pd.concat([frame, *[frame[:1].assign(text=frame.text[0] + " More follows.")] * 50])
    assert (summarize(repeated).n.sum(), summarize(repeated, unique=True).n.sum()) == (1250, 1200)


@pytest.mark.parametrize(
    ("dates", "periods", "undated"),
    [
        (
            ["05/03/2024", "2024-03-06", "soon", ""],
            ["2024-W10"],
            ["an ambiguous date, such as '05/03/2024'", "no date"],
        ),
        (["05/03/2024", "25/03/2024", "March 6, 2024", "2024-12-30"], ["2024-W10", "2024-W13", "2025-W01"], []),
        (["03.05.2024", "03.25.2024", "03.06.2024", "2024-03-07"], ["2024-W10", "2024-W13"], []),
        (["0001-01-01", "9999-12-31", "1970-01-01", "2024-01-01"], ["2024-W01"], ["'9999-12-31', '1970-01-01'"]),
    ],
)
def test_dates(frame, dates, periods, undated):
    found = summarize(frame[:4].assign(published_at=dates), period="week")
    assert found.period.unique().tolist() == periods
    assert all(reason in " ".join(found.attrs["undated"]) for reason in undated) and bool(undated) == bool(
        found.attrs["undated"]
    )


def test_the_report(cli, frame, tmp_path):
    def report(frame, *options):
        frame.to_csv(tmp_path / "in.csv", index=False)
        cli("summarize", tmp_path / "in.csv", "--report", tmp_path / "page.html", *options)
        return " ".join(lxml.html.parse(tmp_path / "page.html").getroot().body.text_content().split())

    worst = frame[frame.predicted_label == "negative"][-1:]
    outlets = [f"The Regional Evening Post and Advertiser of {side}" for side in ("North", "South")]
    edited = pd.concat([frame, *[worst] * 6, worst.assign(published_at="1970-01-01")]).replace(
        ["Post", "Times"], outlets
    )
    text = report(edited, "--group-by=outlet", "--period=month")
    assert "2024-02 against 2024-01" in text and "Up by more than noise" in text
    assert text.count(f"{worst.title.item()} Row") == 2 and "8 copies" in text
    assert all(part in text for part in (*outlets, "Left out 1 row", "cannot be right, such as '1970-01-01'"))
    assert "By week" in report(frame) and "no column of dates" in report(frame.drop(columns="published_at"))
    assert "Up by" not in report(frame[:16], "--period=month")
