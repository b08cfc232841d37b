"""Tiny random encoders of both tokenizer families, and model-written texts that they can learn from."""

import random
import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import (
    BertConfig,
    BertForPreTraining,
    PreTrainedTokenizerFast,
    XLMRobertaConfig,
    XLMRobertaForMaskedLM,
)

CUES = {
    "negative": ["loss", "crisis", "debt", "strike"],
    "neutral": ["meeting", "report", "monday", "notice"],
    "positive": ["profit", "award", "growth", "success"],
}
FILLER = ["the", "city", "firm", "bank", "said", "after", "year", "people", "council", "market"]
WORDS = [form for word in FILLER + sum(CUES.values(), []) for form in (word, word.capitalize())]
CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "čšžČŠŽ"
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def article(label, rng, sentences=4):
    def sentence():
        words = rng.choices(FILLER, k=rng.randint(2, 5)) + rng.choices(CUES[label], k=3)
        rng.shuffle(words)
        return " ".join(words).capitalize() + "."

    return " ".join(sentence() for _ in range(sentences))


def corpus(size, seed=0, sentences=4):
    rng = random.Random(seed)
    labels = [list(CUES)[index % 3] for index in range(size)]
    return [
        {"id": f"{at:03}", "text": article(label, rng, sentences), "label": label} for at, label in enumerate(labels)
    ]


def target_corpus(size, seed=0):
    """Each text speaks of two firms in different tones, and comes once for each."""
    rng, rows = random.Random(seed), []
    while len(rows) < size:
        labels = dict(zip(("Acme", "Borex"), rng.sample(list(CUES), 2), strict=True))
        text = " ".join(f"{name} {article(label, rng, 1).lower()}" for name, label in labels.items())
        rows += [{"text": text, "target": name, "label": label} for name, label in labels.items()]
    return rows


def save_encoder(folder, family):
    torch.manual_seed(0)
    if family == "bert":
        special = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
        pieces = [*special.values(), *WORDS, *CHARACTERS, *(f"##{character}" for character in CHARACTERS)]
        backend = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
        backend.normalizer = normalizers.BertNormalizer(lowercase=False)
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        model = BertForPreTraining(BertConfig(vocab_size=len(pieces), initializer_range=0.1, **SIZES))
    else:
        special = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
        pieces = [(token, 0.0) for token in special.values()] + [(f"▁{word}", -2.0) for word in WORDS]
        pieces += [(character, -5.0) for character in "▁" + CHARACTERS]
        backend = Tokenizer(models.Unigram(pieces, unk_id=3))
        backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
        config = XLMRobertaConfig(vocab_size=len(pieces), max_position_embeddings=514, initializer_range=0.1, **SIZES)
        model = XLMRobertaForMaskedLM(config)
    tokens = {f"{name}_token": token for name, token in special.items()}
    PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=512, **tokens).save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)
