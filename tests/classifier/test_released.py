"""What the first release wrote still means the same.

The files in `released/` are that release's own, from the simulated viewers 0 to 2 and the first planted
recording: its models, the results of its jobs, and in `expected.json` its answers for the inputs below.
"""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest

from mindframes_api.http.schemas.reels import Report
from mindframes_classifier.events.models import apply_events, load_event_model, train_events
from mindframes_classifier.learning.personal import train
from mindframes_classifier.models.files import load_model
from mindframes_classifier.models.model import INPUTS, as_matrix
from mindframes_shared.contracts import codec, learning
from tests.classifier.viewers import feedback, labelled
from tests.events.planting import epochs_of, planted

RELEASED = Path(__file__).with_name("released")
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


def log_odds(model):
    viewing = labelled([9])[0].viewing
    return model.log_odds(as_matrix(INPUTS[model.recipe](viewing), model.columns, len(viewing.spans)))


def probabilities(model):
    responses = apply_events(model, epochs_of(planted(2, height_uv=6, seconds=20)))
    return [one.probability for one in responses]


@pytest.mark.parametrize("name", EXPECTED["features"])
def test_features_are_the_same(name):
    np.testing.assert_allclose(feedback(9).features[100][name].ravel(), EXPECTED["features"][name], rtol=1e-4)


@pytest.mark.parametrize("name", ["default", "classic"])
def test_a_model_of_interest_scores_the_same(name):
    np.testing.assert_allclose(log_odds(load_model(RELEASED / f"{name}.model")), EXPECTED[name], rtol=1e-4)


@pytest.mark.parametrize("name", ["events", "coherence"])
def test_a_model_of_responses_answers_the_same(name):
    model = load_event_model(RELEASED / f"{name}.model")
    assert probabilities(model) == pytest.approx(EXPECTED[name], abs=1e-5)


def test_training_again_gives_the_same_models():
    np.testing.assert_allclose(log_odds(train(labelled([0, 1, 2]))), EXPECTED["default"], atol=1e-3)
    model = train_events([epochs_of(planted(1, height_uv=6))])
    assert probabilities(model) == pytest.approx(EXPECTED["events"], abs=1e-3)


@pytest.mark.parametrize("kind", ["TrainModel", "EvaluateModels", "CompareAudience", "ClassifyResponses"])
def test_a_stored_result_is_shown_with_every_key_that_it_had(kind):
    data, result_type = (RELEASED / f"{kind}.result").read_bytes(), getattr(learning, kind).RESULT
    report = Report[result_type](id="job", status="done", progress=1, result=codec.decode(data, result_type))
    stored = msgspec.msgpack.decode(data)
    assert without_new_keys(report.model_dump(mode="json")["result"], stored) == stored


def without_new_keys(shown, stored):
    if isinstance(stored, dict):
        return {key: without_new_keys(shown[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [without_new_keys(*pair) for pair in zip(shown, stored, strict=True)]
    return shown
