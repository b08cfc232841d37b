import base64
import re

import lxml.html
import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModel

from longdoc_sentiment import Classifier, new_classifier
from longdoc_sentiment.reports.attention import self_attention
from longdoc_sentiment.reports.shading import Shading

MARKUP = 'Loss <script>alert(1)</script> crisis & <img src=x onerror="alert(2)"> debt.'
ROWS = [
    row | {"outlet": ["<b>Delo</b>", "$Večer$"][at % 2], "Date": f"2024-{1 + at % 9:02}-15"}
    for at, row in enumerate([{"id": MARKUP, "text": MARKUP, "label": "positive"}, *tiny.corpus(45, 4)])
]


@pytest.fixture
def page(cli, jsonl, checkpoint, tmp_path):
    def make(command, *options):
        cli(command, jsonl(ROWS), "--model", checkpoint, *options, tmp_path / "page.html")
        tree = lxml.html.fromstring((tmp_path / "page.html").read_text(encoding="utf-8"))
        assert not tree.xpath("//script | //link | //*[@onerror] | //*[@src][not(starts-with(@src, 'data:'))]")
        return tree

    return make


def drawn_text(image):
    return " ".join(re.findall(r">([^<]+)</text>", base64.b64decode(image.get("src").partition(",")[2]).decode()))


def test_the_evidence_page_shows_each_text_whole_and_as_text(page):
    tree = page("explain", "-o")
    assert [own.text_content() for own in tree.find_class("text")] == [row["text"] for row in ROWS]
    assert len(tree.xpath("//svg")) == len(ROWS)


def test_the_terminal_gets_no_control_characters_from_a_text(cli, checkpoint):
    out = cli("explain", "-", "--model", checkpoint, stdin=b"Loss \x1b[2J [red]debt crisis.").out
    assert "negative" in out and "[red]debt" in out and "\x1b" not in out


def test_the_evaluation_report(page):
    tree = page("evaluate", "--report")
    assert len(tree.xpath("//img")) == 3
    assert MARKUP in tree.find_class("stories")[0].text_content()


def test_the_report_of_predict(page):
    tree = page("predict", "--group-by=outlet", "--group-by=label", "--report")
    assert {"All 46 articles", "By month", "By outlet", "By label"} <= set(tree.xpath("//h2/text()"))
    assert "$Večer$ (23)" in tree.text_content() and "<b>Delo</b> (23)" in tree.text_content()


def test_the_attention_study(page):
    tree = page("explain", "--attention", "-o")
    assert [table.xpath(".//th")[0].text for table in tree.xpath("//table")[1:4]] == list(tiny.CUES)
    assert tree.xpath("//table")[0].xpath(".//td[1]/text()") == ["[CLS]", "[SEP]", "all other tokens"]
    assert len(tree.xpath("//table")[1].xpath(".//tr")) == 16
    assert drawn_text(tree.xpath("//img")[0]).count("skewness") == 3


def test_self_attention_is_the_stock_diagonal_over_all_windows(encoder):
    model, stock = (
        new_classifier(encoder, ["a", "b"]).eval(),
        AutoModel.from_pretrained(encoder, attn_implementation="eager"),
    )
    segments = [(7, 8), (9, 10, 11, 12, 13)]
    matrices = [stock(torch.tensor([[2, *own, 3]]), output_attentions=True).attentions[-1][0] for own in segments]
    expected = [[head[at, at].item() for head in own] for own in matrices for at in range(own.shape[1])]
    np.testing.assert_allclose(self_attention(model, segments), expected, atol=1e-6)


@pytest.mark.parametrize("segmentation", ["windows", "head", "head_tail"])
def test_shading_keeps_overlapping_and_unread_text_once(encoder, segmentation):
    model = new_classifier(encoder, ["a", "b"], segmentation=segmentation, segment_length=12, window_overlap=4)
    assert "".join(run.text for run in Shading.of(Classifier(model).explain(ROWS[1]["text"])).runs) == ROWS[1]["text"]
