import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from longdoc_sentiment import InputError
from longdoc_sentiment.data.examples import Example
from longdoc_sentiment.data.labels import read_labels
from longdoc_sentiment.data.leaks import without_leaks
from longdoc_sentiment.data.splits import contiguous_folds, given_folds, stratified_folds


@pytest.mark.parametrize(
    ("cells", "meaning", "expected"),
    [
        ([["1.0"], [0], [1.0], [" 0 "], [""]], None, ["1", "0", "1", "0", None]),
        ([["2.4"], ["2,5"], [3.59], [3.6]], None, ["negative", "neutral", "neutral", "positive"]),
        ([[1], [3], [5]], "scores", ["negative", "neutral", "positive"]),
        ([[1], [5]], "classes", ["1", "5"]),
        ([[2, 3, 2, 3, 2], [4, "", 3, None, 4], ["", "", "", "", ""]], None, ["negative", "positive", None]),
        ([["na"], ["N/A"], [" #n/a"], ["Null"], ["nah"]], None, [None, None, None, None, "nah"]),
        ([["0.0"], [1]], "0=Negative, 1=positive", ["negative", "positive"]),
    ],
)
def test_labels(cells, meaning, expected):
    assert read_labels(cells, meaning, "data") == expected


@pytest.mark.parametrize(
    ("cells", "meaning", "message"),
    [
        ([[1], [3], [5]], None, "could be scores or classes"),
        ([[0], [7]], "scores", "from 1 to 5, but it has '0', '7'"),
        ([[0], [1], [2]], "0=a,1=b", "does not say what '2' means"),
        ([[0]], "stars", "give scores, classes, or a map"),
    ],
)
def test_unclear_labels_are_named(cells, meaning, message):
    with pytest.raises(InputError, match=message):
        read_labels(cells, meaning, "data")


@given(st.integers(0, 1000), st.integers(2, 6))
def test_identical_texts_never_straddle_a_split(seed, count):
    rows = tiny.corpus(24, seed)
    examples = [Example(row["text"], row["label"], fold=str(at % 3)) for at, row in enumerate(rows)]
    examples += [Example(f"  {row['text'].upper()}!", "neutral", fold="1") for row in rows[:8]]
    for splits in (stratified_folds(examples, count, seed), contiguous_folds(examples, count), given_folds(examples)):
        assert sorted(id(own) for _, held in splits for own in held) == sorted(map(id, examples))
        for rest, held in splits:
            rest_texts, held_texts = ({own.document.lower().strip(" !") for own in side} for side in (rest, held))
            assert rest_texts and not rest_texts & held_texts


def test_leaks_are_found_by_id_and_by_containment():
    held_out = [
        Example("Pokój był czysty, ale głośny. Śniadanie dobre. 今天下雨了我们走", "a", "7"),
        Example("Inny hotel", "a"),
    ]
    leaking = [Example(text, "a") for text in ("pokój był CZYSTY , ale głośny .", "Śniadanie", "下雨了")]
    clean = [Example(text, "a", "8") for text in ("Pokój był brudny", "niadanie dobre", "走 inny hotel")]
    assert without_leaks([*leaking, Example("Anything else", "a", "7"), *clean], held_out, held_out) == clean


def test_another_corpus_with_the_same_ids_is_no_leak():
    paragraph = Example("Anything else", "a", "7")
    assert without_leaks([paragraph], [Example("Inny hotel", "a", "7")]) == [paragraph]


@given(*[st.lists(st.lists(st.sampled_from(["a", "ab", "b" * 20]), min_size=1, max_size=6).map(" ".join))] * 2)
def test_the_leak_filter_is_a_plain_search(paragraphs, documents):
    kept = without_leaks([Example(text, "a") for text in paragraphs], [Example(text, "a") for text in documents])
    expected = [text for text in paragraphs if not any(f" {text} " in f" {whole} " for whole in documents)]
    assert [example.document for example in kept] == expected
