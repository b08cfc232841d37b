"""Classical baselines, for `crossval` to run beside the recipes."""

from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

BASELINES: dict[str, Callable[[], BaseEstimator]] = {
    "majority": lambda: DummyClassifier(strategy="most_frequent"),
    "tfidf-svm": lambda: make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2), SVC(kernel="linear", class_weight="balanced")
    ),
    # On counts: with TF-IDF's small values the smoothing and the prior swamp the evidence.
    "naive-bayes": lambda: make_pipeline(CountVectorizer(min_df=2), MultinomialNB()),
}
