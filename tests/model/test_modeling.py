import json
import random
import sys

import pytest
import tiny
import torch
from helpers import run, without_package
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from longdoc_sentiment import Classifier, InputError, LongDocConfig, LongDocForSequenceClassification, new_classifier
from longdoc_sentiment.model.aggregation import AGGREGATIONS
from longdoc_sentiment.model.batching import batches

LABELS = list(tiny.CUES)
TEXTS = [tiny.article("positive", random.Random(count), count) for count in (1, 30, 7)] + [""]
SETTINGS = [
    ("head", "cls", "mean"),
    ("head_tail", "pooler", "mean"),
    ("windows", "cls", "norm"),
    ("windows", "mean", "cnn"),
    ("sentences", "mean", "bilstm"),
    ("sentences", "pooler", "attention"),
]


def build(encoder, segmentation, pooling, aggregation, **more):
    torch.manual_seed(0)
    settings = {"segment_length": 24, "window_overlap": 4, "lstm_size": 8, **more}
    return new_classifier(
        encoder, LABELS, segmentation=segmentation, segment_pooling=pooling, aggregation=aggregation, **settings
    ).eval()


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("origin", ["built", "from a config", "reloaded"])
@torch.no_grad()
def test_padding_and_neighbours_change_nothing(encoder, settings, origin, tmp_path):
    model = build(encoder, *settings)
    # An untrained LayerNorm gives every window the same norm, so that rounding would choose the largest.
    model.longdoc.encoder.encoder.layer[-1].output.LayerNorm.weight.uniform_(0.5, 1.5)
    tokenizer, state = model.tokenizer, model.state_dict()
    alone = torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in TEXTS])
    if origin == "from a config":
        model = LongDocForSequenceClassification(LongDocConfig(**model.config.to_dict())).eval()
        model.load_state_dict(state)
    elif origin == "reloaded":
        model.save_pretrained(tmp_path)
        model = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    for side in ("left", "right"):
        batch = tokenizer(TEXTS, padding=True, padding_side=side, return_tensors="pt")
        torch.testing.assert_close(model(**batch).logits, alone, atol=1e-5, rtol=0)
    assert (alone[0] - alone[1]).abs().max() > 1e-4


@pytest.mark.parametrize(
    ("family", "pooling"), [("bert", "cls"), ("bert", "pooler"), ("xlmr", "cls"), ("xlmr", "mean")]
)
@torch.no_grad()
def test_vectors_are_the_stock_encoders(encoders, family, pooling):
    model, stock = build(encoders[family], "windows", pooling, "mean"), AutoModel.from_pretrained(encoders[family])
    tokenizer = AutoTokenizer.from_pretrained(encoders[family])
    content, expected = tokenizer(TEXTS[1], add_special_tokens=False)["input_ids"], []
    for start in range(0, len(content) - 4, 18):
        output = stock(torch.tensor([[tokenizer.cls_token_id, *content[start : start + 22], tokenizer.sep_token_id]]))
        states = output.last_hidden_state[0]
        expected.append({"cls": states[0], "mean": states.mean(dim=0), "pooler": output.pooler_output[0]}[pooling])
    found = model.longdoc(**model.tokenizer(TEXTS[1], return_tensors="pt")).pooler_output[0]
    torch.testing.assert_close(found, torch.stack(expected).mean(dim=0), atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", ["bert", "xlmr"])
@pytest.mark.parametrize("device", ["cpu", "mps"])
@torch.no_grad()
def test_packed_sentences_are_each_the_stock_encoders(encoders, family, device):
    model = build(encoders[family], "sentences", "mean", "mean", segment_length=200)
    stock, config, rng = AutoModel.from_pretrained(encoders[family]), model.config, random.Random(0)
    segments = [
        tuple(rng.choices(range(5, 60), k=length)) for length in [150, 126, 0, *rng.choices(range(1, 40), k=70)]
    ]
    planned = list(batches(segments, config, torch.device(device)))
    assert sum(len(batch.ids) for batch in planned) < 22
    assert device == "cpu" or all(len(batch.ids).bit_count() == 1 and batch.ids.shape[1] % 16 == 0 for batch in planned)
    for batch in planned:
        for index, vector in zip(batch.indices, model.longdoc.encode_batch(batch), strict=True):
            alone = stock(torch.tensor([[config.cls_token_id, *segments[index], config.sep_token_id]]))
            torch.testing.assert_close(vector, alone.last_hidden_state[0].mean(dim=0), atol=1e-5, rtol=0)


@pytest.mark.parametrize("segmentation", ["windows", "sentences"])
@torch.no_grad()
def test_every_token_is_read(encoder, segmentation):
    model = build(encoder, segmentation, "mean", "mean")
    ids = torch.tensor(model.tokenizer(TEXTS[2])["input_ids"])
    content = (ids > 4).nonzero()[:, 0]
    changed = ids.repeat(len(content), 1)
    changed[range(len(content)), content] = model.tokenizer.convert_tokens_to_ids("Z")
    moved = model.longdoc(changed).pooler_output - model.longdoc(ids[None]).pooler_output
    assert moved.abs().amax(dim=1).min() > 1e-4


@pytest.mark.parametrize("count", [1, 6, 7, 40])
@torch.no_grad()
def test_aggregations_match_plain_references(count):
    config, vectors = LongDocConfig(vector_size=5, lstm_size=4), torch.randn(count, 5)
    modules = {name: kind(config).eval() for name, kind in AGGREGATIONS.items()}
    padded = torch.cat([vectors, torch.zeros(max(6, count + count % 2) - count, 5)])
    kernel = modules["cnn"].convolution
    pairs = [torch.einsum("fhk,kh->f", kernel.weight, pair) + kernel.bias for pair in padded.split(2)]
    states = modules["bilstm"].lstm(vectors)[0]
    expected = {
        "mean": sum(vectors) / count,
        "norm": max(vectors, key=lambda vector: vector @ vector),
        "cnn": torch.stack(pairs).relu().amax(dim=0),
        "bilstm": torch.cat([states[-1, :4], states[0, 4:]]),
        "attention": (vectors @ modules["attention"].score.weight[0]).softmax(dim=0) @ vectors,
    }
    for name, module in modules.items():
        torch.testing.assert_close(module([torch.randn(9, 5), vectors])[1], expected[name])


def test_training_memory_is_bounded_and_the_gradient_unchanged(encoder):
    def step(sentences, batch_tokens):
        model, kept = build(encoder, "windows", "cls", "attention", batch_tokens=batch_tokens), []
        batch = model.tokenizer(tiny.article("neutral", random.Random(0), sentences), return_tensors="pt")
        with torch.autograd.graph.saved_tensors_hooks(lambda own: kept.append(own.numel()) or own, lambda own: own):
            loss = model(**batch, labels=torch.tensor([1])).loss
        loss.backward()
        return sum(kept), model.longdoc.encoder.encoder.layer[0].output.dense.weight.grad

    (short, _), (long, recomputed), (unbounded, direct) = step(40, 96), step(400, 96), step(400, 100_000)
    assert long < 1.3 * short < unbounded / 3
    torch.testing.assert_close(recomputed, direct, atol=1e-7, rtol=1e-4)


def test_stock_classes_read_to_the_end_without_the_package(checkpoint, classifier):
    start = tiny.article("neutral", random.Random(0), 400)
    texts = [f"{start} {tiny.article(label, random.Random(1), 300)}" for label in ("positive", "negative")] + [
        "Profit."
    ]
    found = without_package(f"""
import json
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline
path, texts, trust = {str(checkpoint)!r}, {texts!r}, dict(trust_remote_code=True)
pipe = pipeline("text-classification", model=path, **trust)
runs = [[pipe(text, top_k=None) for text in texts], pipe(texts, top_k=None, batch_size=3)]
runs.append(pipe(texts, top_k=None, truncation=True))
batch = AutoTokenizer.from_pretrained(path, **trust)(texts, padding=True, return_tensors="pt")
direct = AutoModelForSequenceClassification.from_pretrained(path, **trust)(**batch).logits.softmax(-1).tolist()
vectors = AutoModel.from_pretrained(path, **trust)(**batch).pooler_output.tolist()
print(json.dumps(dict(runs=runs, direct=direct, vectors=vectors, top=pipe(texts[2]))))
""")
    expected, batch = classifier.predict(texts), classifier.tokenizer(texts, padding=True, return_tensors="pt")
    assert batch["input_ids"].shape[1] > 5000
    assert expected[0].probabilities["positive"] > 10 * expected[1].probabilities["positive"]
    for results in found["runs"]:
        for result, own in zip(results, expected, strict=True):
            assert {entry["label"]: entry["score"] for entry in result} == pytest.approx(own.probabilities, abs=1e-5)
    assert found["direct"][0] == pytest.approx(list(expected[0].probabilities.values()), abs=1e-5)
    assert found["top"][0]["label"] == expected[2].label
    torch.testing.assert_close(torch.tensor(found["vectors"]), classifier.model.cpu().longdoc(**batch).pooler_output)


@pytest.mark.parametrize("imports", ["longdoc_sentiment, transformers", "transformers, longdoc_sentiment"])
def test_importing_the_package_in_either_order_makes_remote_code_unneeded(checkpoint, imports):
    code = f"import {imports}; pipe = transformers.pipeline('text-classification', {str(checkpoint)!r})\n"
    done = run(
        sys.executable, "-c", code + "print(type(pipe.model).__module__, type(pipe.tokenizer).__module__)", input=""
    )
    assert [name.split(".")[0] for name in done.stdout.split()] == ["longdoc_sentiment"] * 2


def test_a_newer_format_is_refused_with_the_upgrade_step(checkpoint, tmp_path):
    config = json.loads((checkpoint / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 3}))
    with pytest.raises(InputError, match="format version 3.*pip install --upgrade"):
        Classifier.from_pretrained(tmp_path)
