import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longdoc_sentiment import LongDocTokenizer
from longdoc_sentiment.model.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Dr. Novak left at 3.5 km/h!", "Why?"],
        ["Zakon velja od 1. januarja 2008.", "Seja bo 12. 3. 2009 ob 10. uri."],
        ["Шёл дождь.", "А. С. Пушкин ушёл."],
        ["今天下雨。", "他说：“好！”", "我们走了。"],
        ["雨が降った。", "「本当？」", "はい。"],
        ["Am 3. Oktober war frei.", "Danach nicht."],
        ['"Why?" she asked.', "He shrugged."],
        ["هل جاء؟", "نعم جاء."],
        ["the plot is thin .", "the cast is good ."],
        ["A headline\n", "The body is wrapped\nin two lines."],
    ],
)
def test_sentence_ends(sentences):
    text = ("" if "。" in sentences[0] else " ").join(sentences)
    assert [text[start:end].strip() for start, end in sentence_spans(text)] == [own.strip() for own in sentences]


@given(st.text(alphabet='aB1.!?。" \n\r', max_size=60))
def test_spans_cover_the_text(text):
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text


@pytest.fixture(params=["bert", "xlmr"])
def tokenizer(request, encoders, tmp_path):
    LongDocTokenizer.from_encoder(encoders[request.param]).save_pretrained(tmp_path)
    return pickle.loads(pickle.dumps(LongDocTokenizer.from_pretrained(tmp_path)))


def test_literal_special_tokens_are_text(tokenizer):
    ids = tokenizer("the [SEP] city </s> firm</s>bank <s> [CLS] <pad> [PAD]")["input_ids"]
    assert not set(ids[1:-1]) & set(tokenizer.all_special_ids)


def test_sentences_are_marked_and_nothing_is_cut(tokenizer):
    ids = tokenizer("The city said. " * 1000, truncation=True)["input_ids"]
    assert ids.count(tokenizer.sep_token_id) == 1000
    assert tokenizer.encode("The city said. " * 1000) == ids
    assert len(tokenizer("The city said. " * 1000, truncation=True, max_length=64)["input_ids"]) == 64


def test_padding_to_an_unlimited_length_is_refused(tokenizer):
    with pytest.raises(ValueError, match="padding=True"):
        tokenizer("The city.", padding="max_length", truncation=True)


def test_decomposed_accents_give_the_same_tokens_and_true_offsets(tokenizer):
    text = unicodedata.normalize("NFD", "Čas že teče. The bank said.")
    ids = tokenizer(text)["input_ids"]
    assert ids == tokenizer("Čas že teče. The bank said.")["input_ids"]
    start, end = tokenizer.character_offsets(text)[ids.index(tokenizer("bank")["input_ids"][1])]
    assert text[start:end].strip() == "bank"
