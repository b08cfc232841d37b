import pytest
import torch
from transformers import AutoTokenizer

from longdoc_sentiment import LongDocTokenizer, new_classifier
from longdoc_sentiment.training.recipes import MBERT

TEXT = "Zakon velja od 1. januarja. Шёл дождь. The tags [SEP] and </s> are text."


def test_mbert_windows_are_the_stock_encoders():
    model = new_classifier(MBERT, ["a", "b"], segmentation="windows", segment_pooling="cls")
    stock = AutoTokenizer.from_pretrained(MBERT, split_special_tokens=True)
    with torch.no_grad():
        found = model.eval().longdoc(**model.tokenizer(TEXT, return_tensors="pt")).pooler_output
        expected = model.longdoc.encoder(**stock(TEXT, return_tensors="pt")).last_hidden_state[:, 0]
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", [MBERT, "FacebookAI/xlm-roberta-base", "sentence-transformers/LaBSE"])
def test_real_tokenizers_mark_only_sentence_ends(name, tmp_path):
    LongDocTokenizer.from_encoder(name).save_pretrained(tmp_path)
    tokenizer = LongDocTokenizer.from_pretrained(tmp_path)
    assert tokenizer(TEXT)["input_ids"].count(tokenizer.sep_token_id) == 3
    assert tokenizer("c\u030cas")["input_ids"] == tokenizer("čas")["input_ids"]
