import pytest
from hypothesis import given
from hypothesis import strategies as st

from longdoc_sentiment import LongDocConfig
from longdoc_sentiment.model.batching import ROW_LENGTH, ROW_SLOTS, group_by_length, pack
from longdoc_sentiment.model.segmentation import segment

CLS, SEP = 1, 2


def segments(ids, segmentation, **settings):
    config = LongDocConfig(segmentation=segmentation, cls_token_id=CLS, sep_token_id=SEP, **settings)
    return [list(own) for own in segment(ids, config)]


def slow_windows(content, room=510, overlap=50):
    windows = [[]]
    for token in content:
        if len(windows[-1]) == room:
            windows.append(windows[-1][room - overlap :])
        windows[-1].append(token)
    return windows


@pytest.mark.parametrize(("length", "count"), [(0, 1), (1, 1), (510, 1), (511, 2), (970, 2), (971, 3)])
def test_windows_at_the_edges(length, count):
    content = list(range(10, 10 + length))
    found = segments([CLS, *content, SEP], "windows")
    assert found == slow_windows(content)
    assert len(found) == count


@given(st.integers(0, 200), st.integers(2, 30), st.data())
def test_windows_of_any_size(length, room, data):
    overlap, content = data.draw(st.integers(0, room - 1)), list(range(10, 10 + length))
    found = segments([CLS, *content, SEP], "windows", segment_length=room + 2, window_overlap=overlap)
    assert found == slow_windows(content, room, overlap)


@given(st.lists(st.lists(st.integers(10, 99), min_size=1, max_size=40), min_size=1, max_size=8))
def test_sentences_keep_every_token_and_their_boundaries(sentences):
    ids = [CLS, *(token for sentence in sentences for token in [*sentence, SEP])]
    found = segments(ids, "sentences", segment_length=12)
    assert sum(found, []) == sum(sentences, [])
    assert max(map(len, found)) <= 10
    assert len(found) == sum(-(-len(sentence) // 10) for sentence in sentences)


def test_head_and_tail_skip_sentence_marks():
    content = list(range(10, 1010))
    ids = [CLS, *content[:100], SEP, *content[100:], SEP]
    assert segments(ids, "head") == [content[:510]]
    assert segments(ids, "head_tail") == [content[:255] + content[-255:]]
    assert segments([CLS, *content[:510], SEP], "head_tail") == [content[:510]]


@given(st.lists(st.integers(2, 512), max_size=100), st.integers(64, 2048))
def test_batches_hold_each_segment_once_within_the_budget(lengths, budget):
    batches = group_by_length(dict(enumerate(lengths)), budget)
    assert sorted(sum(batches, [])) == list(range(len(lengths)))
    assert all(len(own) == 1 or len(own) * max(lengths[at] for at in own) <= budget for own in batches)


@given(st.lists(st.integers(2, ROW_LENGTH), max_size=200))
def test_packed_rows_hold_each_segment_once_and_leave_no_usable_room(lengths):
    rows = pack(dict(enumerate(lengths)))
    assert sorted(sum(rows, [])) == list(range(len(lengths)))
    for number, row in enumerate(rows):
        room = ROW_LENGTH - sum(lengths[at] for at in row)
        assert room >= 0 and len(row) <= ROW_SLOTS
        assert len(row) == ROW_SLOTS or all(lengths[at] > room for later in rows[number + 1 :] for at in later)
