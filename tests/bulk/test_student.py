import random

import numpy as np
import pytest
import tiny
import torch

from longdoc_sentiment import Classifier, new_classifier
from longdoc_sentiment.bulk.network import Network
from longdoc_sentiment.bulk.student import lesson
from longdoc_sentiment.inference.reading import Request


@pytest.mark.parametrize("aggregation", ["mean", "norm", "cnn", "attention", "bilstm"])
def test_the_mean_of_the_lessons_is_the_documents_score(encoder, aggregation):
    model = new_classifier(encoder, list(tiny.CUES), aggregation=aggregation, classifier_size=8)
    engine = Classifier(model).engine()
    (reading,) = engine.read(engine.tokenize([Request(tiny.article("negative", random.Random(0), 6))]))
    taught, logits = lesson(model, reading), np.log(reading.probabilities)
    assert len(taught) == len(reading.segments) > 1
    assert taught.mean(axis=0) == pytest.approx(logits - logits.mean(), abs=1e-5)


def test_segments_laid_end_to_end_do_not_touch():
    rng = random.Random(0)
    network = Network(torch.randn(50, 12), torch.arange(30), 3)
    segments = [tuple(rng.choices(range(50), k=length)) for length in (1, 7, 1, 2, 40)]
    torch.testing.assert_close(network(segments), torch.cat([network([own]) for own in segments]))


def test_a_new_network_leaves_the_callers_random_numbers_alone():
    table, before = torch.randn(50, 12), torch.get_rng_state()
    Network(table, torch.arange(30), 3)
    assert torch.equal(torch.get_rng_state(), before)
