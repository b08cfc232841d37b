import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import tiny

from longdoc_sentiment import LongDocModel
from longdoc_sentiment.web import service

LAWSUIT = "Acme won its lawsuit against Borex, which cheated thousands of pensioners."
LONG = " ".join(f"The firm opened branch number {number} today." for number in range(4000))


def classify(address, body, timeout=60):
    return requests.post(f"{address}classify", json=body, timeout=timeout)


def test_twenty_clients_each_get_their_own_answer(address, small):
    texts = [row["text"] for row in tiny.corpus(40, 6, 2)]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda text: classify(address, {"text": text}).json(), texts))
    assert [one["polarity"] for one in answers] == pytest.approx(
        [one.polarity for one in small.predict(texts)], abs=1e-4
    )
    assert [" ".join(passage["text"] for passage in answer["passages"]) for answer in answers] == texts


def test_a_list_with_targets(address):
    answers = classify(
        address, {"text": [LAWSUIT, LAWSUIT, "It rained.", None], "about": ["Acme", "Borex", "X", "X"]}
    ).json()
    assert [one["label"] or one["error"] for one in answers] == ["positive", "negative", "not mentioned", "empty text"]
    assert classify(address, {"texts": [LAWSUIT], "about": "Borex"}).json()[0]["mentions"] == 1


def test_health_and_the_description(address):
    assert requests.get(f"{address}health", timeout=60).json()["status"] == "ok"
    paths = requests.get(f"{address}openapi.json", timeout=60).json()["paths"]
    assert set(paths) == {"/classify", "/health"} and "about" in str(paths["/classify"]["post"]["requestBody"])


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": "a" * (service.MAX_TEXT_CHARACTERS + 1)}, 413, "the limit is 200,000"),
        ({"text": ["a"] * 1001}, 413, "1,000 texts"),
        ({"text": " "}, 400, "empty text"),
        ({"text": "Acme.", "about": "*"}, 400, "is not a target"),
        (["text"], 400, "Send JSON"),
    ],
)
def test_refusals(address, body, status, message):
    response = classify(address, body)
    assert response.status_code == status and message in response.json()["error"]


def test_a_short_request_passes_a_long_one_whose_work_stops_when_its_client_leaves(address, monkeypatch):
    has_begun, may_go_on, long_batches, encode = threading.Event(), threading.Event(), [], LongDocModel.encode_batch

    def held_up(self, batch):
        if len(batch.indices) > 1:
            long_batches.append(has_begun.set())
            may_go_on.wait(60)
        return encode(self, batch)

    monkeypatch.setattr(LongDocModel, "encode_batch", held_up)
    with pytest.raises(requests.Timeout):
        classify(address, {"text": LONG}, timeout=0.5)
    assert has_begun.wait(60)
    assert classify(address, {"text": "The company went bankrupt."}, timeout=30).json()["label"] == "negative"
    time.sleep(1)
    may_go_on.set()
    classify(address, {"text": "a" + " " * 20_000})  # waits its turn in the same lane
    assert len(long_batches) == 1
