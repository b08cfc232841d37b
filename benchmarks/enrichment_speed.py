"""Enrichment steps on mBERT, beside the plain way: each example padded to 512, vocabulary logits at every position.

Usage: enrichment_speed.py ARTICLES    (pairs of its sentences stand in for paragraphs)
"""

import random
import sys
import tempfile

import torch
from common import MBERT, distinct_examples, timed
from torch.nn.functional import cross_entropy, pad
from transformers import TrainingArguments

from longdoc_sentiment import EnrichmentTrainer, new_enrichment_model
from longdoc_sentiment.data.examples import label_names
from longdoc_sentiment.model.sentences import sentence_spans

BATCH, PART = 16, 4  # the plain way needs over 20 GB for a whole batch, so it accumulates parts

examples = distinct_examples(sys.argv[1])[:40]
rows = [
    {"text": example.document[first[0] : second[1]], "label": example.label}
    for example in examples
    for first, second in zip(*[iter(sentence_spans(example.document))] * 2, strict=False)
]
random.Random(0).shuffle(rows)
model = new_enrichment_model(MBERT, label_names(examples))
for row in rows:  # without sentence marks, which the stock model would read as tokens
    ids = model.tokenizer(row["text"], add_special_tokens=False)["input_ids"][:510]
    row["input_ids"] = [model.config.cls_token_id, *ids, model.config.sep_token_id]
with tempfile.TemporaryDirectory() as folder:
    trainer = EnrichmentTrainer(model, TrainingArguments(folder, use_cpu=True), train_dataset=rows)
batches = [trainer.collate(rows[start : start + BATCH]) for start in range(0, 9 * BATCH, BATCH)]
optimizer = torch.optim.AdamW(model.parameters(), 2e-5, fused=True)


def plain_losses(batch):
    for part in torch.arange(BATCH).split(PART):
        ids, mask, targets = (
            pad(batch[name][part], (0, 512 - batch[name].shape[1]), value=value)
            for name, value in (("input_ids", model.config.pad_token_id), ("attention_mask", 0), ("mlm_labels", -100))
        )
        output = model.masked_lm(ids, attention_mask=mask, labels=targets, output_hidden_states=True)
        logits = model.sentiment(model.dropout(output.hidden_states[-1][:, 0]))
        weight = (targets != -100).sum() / (batch["mlm_labels"] != -100).sum()
        yield output.loss * weight + cross_entropy(logits, batch["labels"][part]) * PART / BATCH


def our_losses(batch):
    yield model(**batch).loss


def steps(losses, chosen):
    for batch in chosen:
        for loss in losses(batch):
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()


model.eval()
with torch.no_grad():
    print(f"Loss without dropout: plain {sum(plain_losses(batches[0])):.5f}, ours {sum(our_losses(batches[0])):.5f}")
model.train()
steps(our_losses, batches[:1])
plain, ours = BATCH / timed(steps, plain_losses, batches[1:2])[0], 8 * BATCH / timed(steps, our_losses, batches[1:])[0]
tokens = sum(int(batch["attention_mask"].sum()) for batch in batches) / 9 / BATCH
print(
    f"Examples a second in float32, {tokens:.0f} tokens each: plain {plain:.2f}, ours {ours:.2f} ({ours / plain:.1f}x)"
)
