import copy

import pytest
import tiny
import torch
from transformers import AutoModelForPreTraining, TrainingArguments

from longdoc_sentiment import EnrichmentTrainer, FineTuningTrainer, new_classifier, new_enrichment_model

LABELS = list(tiny.CUES)


def arguments(folder, **settings):
    return TrainingArguments(folder, use_cpu=True, save_strategy="no", disable_tqdm=True, **settings)


def without_dropout(model):
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


@pytest.mark.parametrize("family", ["bert", "xlmr"])
def test_the_joint_loss_is_the_plain_models(encoders, family, tmp_path):
    built = new_enrichment_model(encoders[family], LABELS)
    rows = tiny.corpus(3, sentences=1) + tiny.corpus(3, seed=1, sentences=1)
    batch = EnrichmentTrainer(built, arguments(tmp_path), train_dataset=rows).collate(rows * 3)
    built.save_pretrained(tmp_path)
    model = AutoModelForPreTraining.from_pretrained(tmp_path)
    plain = built.masked_lm.eval()(
        batch["input_ids"],
        attention_mask=batch["attention_mask"],
        labels=batch["mlm_labels"],
        output_hidden_states=True,
    )
    sentiment = torch.nn.functional.cross_entropy(built.sentiment(plain.hidden_states[-1][:, 0]), batch["labels"])
    torch.testing.assert_close(model(**batch).loss, plain.loss + sentiment)
    assert model.masked_lm.get_output_embeddings().weight is model.masked_lm.get_input_embeddings().weight


def test_masking_follows_bert(encoder, tmp_path):
    model, rows = new_enrichment_model(encoder, LABELS), tiny.corpus(300, sentences=10)
    trainer = EnrichmentTrainer(model, arguments(tmp_path), train_dataset=rows)
    batch, original = trainer.collate(rows), FineTuningTrainer.collate(trainer, rows)["input_ids"]
    chosen = batch["mlm_labels"] != -100
    assert not (chosen & (original <= 4)).any()
    assert chosen.sum() / (original > 4).sum() == pytest.approx(0.15, abs=0.01)
    assert (batch["input_ids"][chosen] == model.tokenizer.mask_token_id).float().mean() == pytest.approx(0.8, abs=0.03)
    assert (batch["input_ids"][chosen] == original[chosen]).float().mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "build"), [(EnrichmentTrainer, new_enrichment_model), (FineTuningTrainer, new_classifier)]
)
def test_accumulation_gives_the_large_batchs_gradient(encoder, kind, build, tmp_path):
    start, rows = without_dropout(build(encoder, LABELS)), tiny.corpus(4) + tiny.corpus(3, sentences=12)

    def stepped(size, steps):
        model = copy.deepcopy(start)
        settings = {"optim": "sgd", "learning_rate": 1.0, "max_steps": 1, "max_grad_norm": 0}
        own = arguments(tmp_path, per_device_train_batch_size=size, gradient_accumulation_steps=steps, **settings)
        kind(model, own, train_dataset=rows, class_weights=[2.0, 0.5, 0.5]).train()
        return torch.nn.utils.parameters_to_vector(model.parameters())

    whole = stepped(7, 1)
    torch.testing.assert_close(stepped(2, 4), whole, atol=1e-5, rtol=0)
    assert (whole - torch.nn.utils.parameters_to_vector(start.parameters())).abs().max() > 1e-2


def test_enrichment_lowers_perplexity_on_fixed_masks(encoder, tmp_path):
    own = arguments(tmp_path, learning_rate=5e-3, num_train_epochs=8)
    trainer = EnrichmentTrainer(
        new_enrichment_model(encoder, LABELS),
        own,
        train_dataset=tiny.corpus(90, 0, 1),
        eval_dataset=tiny.corpus(30, 1, 1),
    )
    before = trainer.evaluate()
    assert trainer.evaluate()["eval_perplexity"] == before["eval_perplexity"]
    trainer.train()
    after = trainer.evaluate()
    assert after["eval_perplexity"] < 0.5 * before["eval_perplexity"]
    assert after["eval_sentiment_loss"] < 0.5 * before["eval_sentiment_loss"]


def test_only_the_top_layers_change(encoder, tmp_path):
    model = new_classifier(encoder, LABELS)
    before = copy.deepcopy(model.longdoc.encoder.state_dict())
    FineTuningTrainer(model, arguments(tmp_path, max_steps=2), train_dataset=tiny.corpus(9), top_layers=1).train()
    changed = [name for name, own in model.longdoc.encoder.state_dict().items() if not own.equal(before[name])]
    assert changed and all(name.startswith("encoder.layer.1.") for name in changed)
