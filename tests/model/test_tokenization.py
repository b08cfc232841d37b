import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longdoc_sentiment import LongDocTokenizer
from longdoc_sentiment.model.plain_text import PlainText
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
        ["Lind et al. [2009] met Capt. Ode on Mt. Elgon.", "It cost approx. USD 4 million."],
        ["Sie kam am 9. Mai inkl. Kind.", "Es fehlen 3 Mrd. Euro."],
        ["قال د. خالد إن الجسر مفتوح.", "La Dra. Vega llegó."],
        ["the soup was cold.", "we left.", "never again."],
        ["The toll rose to 14.", "Divers are searching.", "eBay sales fell."],
        ["<p>The bridge is shut.</p>", "<p>Buses run.</p>"],
        ["Ձյուն է գալիս:", "Դպրոցները փակ են:"],
        ["Πότε φεύγει το πλοίο;", "Την Τρίτη."],
        ["ថ្ងៃនេះក្តៅ។", "សាលាបិទ។"],
        ["ዛሬ ሞቃት ነው፡፡", "ሱቁ ተዘግቷል፡፡"],
        ["วันนี้อากาศร้อนมาก", "โรงเรียนปิดทั้งหมด"],
        ["The plan was not\nBerlin's idea."],
        ["Die Firma machte keinen\nVerlust im Jahr."],
        ["政府决定开放\n这座新桥。"],
    ],
)
def test_sentence_ends(sentences):
    text = ("" if "。" in sentences[0] else " ").join(sentences)
    assert [text[start:end].strip() for start, end in sentence_spans(text)] == [own.strip() for own in sentences]


@pytest.mark.parametrize("form", [str, str.upper])
def test_sentences_with_no_space_between_them(form):
    text = form("The bridge is shut.Buses run, Acme Inc. said at acme.com and example.com/Info today.")
    assert [text[start:end] for start, end in sentence_spans(text)] == [text[:19], text[19:]]


PIECES = st.lists(st.sampled_from([*'aB1.!?。" \n\r-<', "<p>", "</p>", "<b>", "&amp;", "<br>"]), max_size=40).map(
    "".join
)


@given(PIECES)
def test_plain_text_knows_where_each_letter_came_from(text):
    plain = PlainText.of(text)
    for position, letter in enumerate(plain.text):
        assert letter not in "aB1" or text[slice(*plain.source_span(position, position + 1))] == letter


def test_wraps_are_told_from_meant_breaks():
    wrapped = "Die Firma machte im letzten Jahr gar keinen\nVerlust, wie der Vorstand am Montag in Bonn\nmitteilte."
    for text in (f"{'Ein langer Titel ' * 6}\n{wrapped}", f"{wrapped}\nHttps://example.com/{'a' * 90}"):
        assert "keinen Verlust" in PlainText.of(text).text
    assert "\n" in PlainText.of("Acme wins top award for safety<br>Borex goes bankrupt").text


def test_only_markup_is_removed():
    text = "<style>p {}</style>If x < y &amp;&amp; <unknown> <A HREF='x'>wins</A>, "
    text += "AT&T &#8364;5<!-- <p>a - b</p> --> S&P500;"
    assert PlainText.of(text).text == "If x < y && <unknown> wins, AT&T €5 S&P500;"


@given(PIECES)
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
