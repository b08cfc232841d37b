import json
import tracemalloc

import evaluate
import numpy as np
import pytest
import tiny
from helpers import counting
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

from longdoc_sentiment import DocumentSentiment, FineTuningTrainer
from longdoc_sentiment.evaluation import metric_module
from longdoc_sentiment.evaluation.agreement import agreement, positive_specific_agreement
from longdoc_sentiment.evaluation.metrics import gain, paired_test, probability_scores, scores
from longdoc_sentiment.training.fitting import Fitter
from longdoc_sentiment.training.vectors import VectorCache


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    truth, predicted = zip(*pairs, strict=True)
    assert scores(truth, predicted)["macro_f1"] == pytest.approx(f1_score(truth, predicted, average="macro"))


def test_the_interval_matches_resampling_documents():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    predicted = np.where(rng.random(300) < 0.6, truth, rng.integers(3, size=300))
    draws = [f1_score(truth[own], predicted[own], average="macro") for own in rng.integers(300, size=(600, 300))]
    assert scores(truth, predicted)["macro_f1_interval"] == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=0.01)


def test_calibration_error_by_hand():
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    error = probability_scores(list("abbb"), probabilities, ["a", "b"])["calibration_error"]
    assert error == pytest.approx((0.95 - 0.5) / 2 + (1 - 0.65) / 2)


def test_the_paired_test_is_scipys_and_overlap_makes_it_stricter():
    first, second = [0.6, 0.7, 0.66, 0.62], [0.58, 0.61, 0.65, 0.55]
    assert paired_test(first, second)["p_value"] == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired_test(first, second, 1 / 3)["p_value"] > paired_test(first, second)["p_value"]


def test_the_evaluate_module_works_offline():
    assert DocumentSentiment().compute(predictions=list("aab"), references=list("abb"))["macro_f1"] == pytest.approx(
        2 / 3
    )
    assert evaluate.load(metric_module.__file__).compute(predictions=[0, 1], references=[0, 0])["accuracy"] == 0.5


def test_agreement_on_published_examples():
    # Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": four observers, interval alpha 0.849.
    observers = [
        "1 2 3 3 2 1 4 1 2 nan nan nan",
        "1 2 3 3 2 2 4 1 2 5 nan 3",
        "nan 3 3 3 2 3 4 2 2 5 1 nan",
        "1 2 3 3 2 4 4 1 2 5 1 nan",
    ]
    values = np.array([own.split() for own in observers], dtype=float).T
    assert agreement(values)["measures"]["krippendorff_alpha"] == pytest.approx(0.849, abs=5e-4)
    # Shrout and Fleiss (1979), table 2: ICC(3,4), which is Cronbach's alpha, is 0.91.
    judged = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], dtype=float
    )
    assert agreement(judged)["measures"]["cronbach_alpha"] == pytest.approx(0.91, abs=5e-3)


def test_agreement_by_hand():
    measures = agreement(np.array([[1, 1], [2, 3], [3, 2], [4, 4]], dtype=float))["measures"]
    # Rank sums 2, 5, 5, 8 give W = 12 x 18 / (4 x 60). Half the items agree, against a quarter by chance.
    expected = {"kendall_w": 0.9, "fleiss_kappa": 1 / 3, "mean_pearson": 0.8, "mean_spearman": 0.8}
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


def test_inspect(cli, jsonl, encoder):
    texts = ["The bank. " * 340, "The city", "the  CITY!", "The firm said"]
    rows = [{"text": text, "Ann1": 1 + at, "Ann2": 2 + at} for at, text in enumerate(texts)]
    found = json.loads(cli("inspect", jsonl(rows), "--encoder", encoder, "--json").out)
    assert found["labels"] == {"negative": 1, "neutral": 2, "positive": 1}
    assert (found["tokens"]["max"], found["words"]["max"], found["truncation"]["documents"]) == (1020, 680, 0.25)
    assert found["duplicates"]["rows"] == 1
    assert "mean pearson" in cli("inspect", jsonl(rows), "--encoder", encoder).out


def test_evaluate_names_unknown_labels(cli, jsonl, checkpoint):
    path = jsonl([row | {"label": list(tiny.CUES).index(row["label"])} for row in tiny.corpus(30, 1)])
    assert "does not know: '0', '1', '2'" in cli("evaluate", path, "--model", checkpoint, status=2).err
    result = json.loads(
        cli("evaluate", path, "--model", checkpoint, "--json", "--labels=0=negative,1=neutral,2=positive").out
    )
    assert result["n"] == 30 and result["macro_f1"] > 0.9


def test_crossval_encodes_once_and_resumes_by_fold(cli, jsonl, encoder, monkeypatch):
    encoded, fits = counting(monkeypatch, VectorCache, "_compute"), counting(monkeypatch, Fitter, "fit", stop_at=3)
    command = ["crossval", jsonl(tiny.corpus(60, 71)), "--test", jsonl(tiny.corpus(15, 72), "other.jsonl"), "--folds=3"]
    command += ["--recipe=default,epochs=20", "--recipe=majority", "--recipe=tfidf-svm", "--encoder", encoder, "--json"]
    cli(*command, status=130)
    results = json.loads(cli(*command).out)
    assert len(fits) == 4
    assert sum(len(documents) for (documents,) in encoded) == 75
    ours, majority = (results["recipes"][name]["sets"] for name in ("default,epochs=20", "majority"))
    assert ours["cross-validation"]["pooled"]["n"] == 60
    assert ours["other.jsonl"]["macro_f1"]["mean"] > 0.8
    assert majority["other.jsonl"]["macro_f1"]["mean"] == pytest.approx(1 / 6)
    assert results["comparisons"][0]["p_value"] < 0.05


def test_window_recipes_share_their_first_stage(cli, jsonl, encoder, monkeypatch):
    runs = counting(monkeypatch, FineTuningTrainer, "train")
    recipes = [f"--recipe=window-{name}" for name in ("norm", "mean", "cnn")]
    out = cli(
        "crossval", jsonl(tiny.corpus(30)), *recipes, "--folds=3", "--only-fold=1", "--encoder", encoder, "--markdown"
    ).out
    assert len(runs) == 1
    assert "| window-cnn" in out


def test_scenarios_give_the_matrix_and_the_plot(cli, jsonl, tmp_path):
    for language in ("aa", "bb"):
        for seed, split in enumerate(("train", "dev", "test")):
            rows = tiny.corpus(18, seed)
            jsonl(
                [row | {"text": row["text"][:: 1 if language == "aa" else -1]} for row in rows],
                f"{language}.{split}.jsonl",
            )
    options = [
        "--language=aa",
        "--language=bb",
        "--recipe=tfidf-svm",
        "--recipe=majority",
        "--repeats=2",
        "--json",
        "--plot",
        tmp_path / "f1.png",
    ]
    results = json.loads(cli("scenarios", tmp_path / "{language}.{split}.jsonl", *options).out)
    found = {name: own["macro_f1"]["mean"] for name, own in results["scenarios"]["tfidf-svm"].items()}
    assert found == pytest.approx({"same language": 1, "aa to others": 1 / 6, "others to aa": 1 / 6})
    assert results["matrix"]["tfidf-svm"]["bb"]["bb"]["macro_f1"]["values"] == [1, 1]
    by_class = [test for test in results["class_comparisons"] if test["set"] == "same language"]
    assert {test["label"]: test["difference"] for test in by_class} == {"negative": 0.5, "neutral": 1, "positive": 1}
    assert (tmp_path / "f1.png").read_bytes().startswith(b"\x89PNG")


def test_positive_specific_agreement_by_hand():
    # Two annotators: 2a / (2a + b + c), with two items agreed as "a" and one disputed.
    assert positive_specific_agreement(["aa", "aa", "ab", "bb", "c"]) == pytest.approx({"a": 4 / 5, "b": 2 / 3})


def test_the_bootstrap_stays_small_with_a_thousand_classes():
    tracemalloc.start()
    found = scores(range(1000), [label if label % 2 else 0 for label in range(1000)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and found["macro_f1"] == pytest.approx(0.5, abs=0.01)


def test_a_gain_is_judged_on_paired_draws():
    truth = list("ab" * 100)
    before = [label if at % 4 else "ba"[label == "b"] for at, label in enumerate(truth)]
    assert gain(truth, before, before)["interval"] == [0, 0]
    assert 0.15 < gain(truth, before, truth)["interval"][0] < 0.25


def test_evaluate_prefers_a_split_named_valid_to_train(cli, checkpoint, tmp_path):
    from datasets import Dataset, DatasetDict

    splits = {"train": tiny.corpus(30), "valid": tiny.corpus(9, 1)}
    DatasetDict({name: Dataset.from_list(rows) for name, rows in splits.items()}).save_to_disk(tmp_path / "data")
    assert json.loads(cli("evaluate", tmp_path / "data", "--model", checkpoint, "--json").out)["n"] == 9


def test_a_fixed_model_joins_the_table_and_a_work_folder_keeps_its_folds(cli, jsonl, checkpoint, tmp_path, monkeypatch):
    data, fits = jsonl(tiny.corpus(30, 4)), counting(monkeypatch, Fitter, "fit")
    command = ["crossval", data, "--folds=3", "--model", checkpoint, "--work-dir", tmp_path / "work", "--json"]
    first = json.loads(cli(*command).out)["recipes"]
    next((tmp_path / "work").glob("*.json")).write_text("{damaged")
    second = json.loads(cli(*command, "--recipe=default", "--recipe", checkpoint).out)["recipes"]
    assert len(fits) == 4 and second["default"] == first["default"]
    alone = json.loads(cli("evaluate", data, "--model", checkpoint, "--json").out)
    assert second[str(checkpoint)]["sets"]["cross-validation"]["pooled"]["macro_f1"] == alone["macro_f1"]
