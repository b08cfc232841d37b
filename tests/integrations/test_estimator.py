import pickle

import numpy as np
import pandas as pd
import pytest
import tiny
from helpers import counting
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from longdoc_sentiment import InputError, SentimentEstimator
from longdoc_sentiment.training.vectors import VectorCache

DATA = pd.DataFrame(tiny.corpus(60, seed=31))


def test_a_search_in_a_pipeline_encodes_each_text_once(encoder, monkeypatch):
    encoded = counting(monkeypatch, VectorCache, "_compute")
    steps = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), SentimentEstimator(encoder=encoder))
    search = GridSearchCV(steps, {"sentimentestimator__lexicon": [True, False]}, cv=3, scoring="neg_log_loss")
    assert search.fit(DATA, DATA.label).predict(DATA).tolist() == DATA.label.tolist()
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert sum(len(documents) for (documents,) in encoded) == 60


@pytest.mark.parametrize("names", [[10, 9, 2], ["Positive", "ambivalent", "Negative"]])
def test_labels_keep_their_type_and_probabilities_their_order(encoder, names, monkeypatch):
    labels = DATA.label.map(dict(zip(tiny.CUES, names, strict=True)))
    assert cross_val_score(SentimentEstimator(encoder=encoder), DATA.text, labels, cv=2).min() > 0.85
    fitted = pickle.loads(pickle.dumps(SentimentEstimator(encoder=encoder).fit(DATA.text, labels)))
    assert fitted.classes_.tolist() == sorted(names)
    assert fitted.classes_[np.argmax(fitted.predict_proba(["Loss debt crisis."]))] == names[0]
    cached = fitted.predict_proba(DATA.text)
    monkeypatch.setattr("longdoc_sentiment.integrations.estimator._MOST_CACHED", 1)
    assert fitted.predict_proba(DATA.text) == pytest.approx(cached, abs=1e-4)
    with pytest.raises(InputError, match="Row 1 cannot be read"):
        fitted.predict(["Loss.", None])
