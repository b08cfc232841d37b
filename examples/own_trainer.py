"""Both training phases with your own arguments. Usage: own_trainer.py ENCODER PARAGRAPHS.jsonl DOCUMENTS.jsonl DIR

Each file has `text` and `label`. Nothing here removes leaks: that is `train`'s work, or yours.
"""

import sys

from datasets import load_dataset
from transformers import TrainingArguments

from longdoc_sentiment import EnrichmentTrainer, FineTuningTrainer, copy_encoder, new_classifier, new_enrichment_model

encoder, paragraphs, documents, output = sys.argv[1:]
labels = ["negative", "neutral", "positive"]
arguments = TrainingArguments(output, learning_rate=2e-5, num_train_epochs=3, save_strategy="no")

joint = new_enrichment_model(encoder, labels)
EnrichmentTrainer(joint, arguments, train_dataset=load_dataset("json", data_files=paragraphs)["train"]).train()

model = new_classifier(encoder, labels, segmentation="windows", segment_pooling="cls", aggregation="attention")
copy_encoder(joint.masked_lm.base_model, model.longdoc.encoder)
rows = load_dataset("json", data_files=documents)["train"]
trainer = FineTuningTrainer(model, arguments, train_dataset=rows, processing_class=model.tokenizer, top_layers=2)
trainer.train()
trainer.save_model()
