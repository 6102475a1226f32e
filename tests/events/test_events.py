"""Responses to events: on simulated EEG with a planted wave, and on the real P300 and N170 sets."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from mindframes_classifier.events import published
from mindframes_classifier.events.epochs import EPOCH_TIMES_S, Event, cut_epochs, label_markers
from mindframes_classifier.events.evaluation import evaluate_events
from mindframes_classifier.events.models import (
    Examples,
    apply_events,
    load_event_model,
    save_event_model,
    train_events,
)
from mindframes_classifier.learning.metrics import auc
from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_shared.domain.eeg.recording import Marker, Segment
from mindframes_shared.domain.errors import InputError
from tests.events.planting import epochs_of, planted
from tests.support import DATA, mindframes_json, needs_data, refusal

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def one_thread():
    """As in the command. On a busy machine, threads make these small fits many times slower."""
    with threadpool_limits(1):
        yield


def auc_of(responses):
    known = np.array(
        [(one.label, one.probability) for one in responses if one.probability is not None], float
    )
    return auc(*known.T)


@pytest.mark.parametrize("rate_hz", [220.0, 256.03, 257.0])
def test_an_epoch_is_in_time_at_any_rate(rate_hz):
    times_s = 10 + np.arange(round(20 * rate_hz)) / rate_hz
    samples_uv = np.tile(800 + 20 * np.sin(2 * np.pi * 7 * times_s), (4, 1)).astype(np.float32)
    recording = replace(planted(0, seconds=3), segments=(Segment(10.0, rate_hz, samples_uv),))
    (epoch_uv,) = cut_epochs(recording, [Event(18.123)]).samples_uv
    np.testing.assert_allclose(epoch_uv[0], 20 * np.sin(2 * np.pi * 7 * (18.123 + EPOCH_TIMES_S)), atol=0.3)


def test_only_whole_calm_epochs_are_usable_and_a_dead_electrode_costs_none():
    samples_uv = np.random.default_rng(0).normal(0, 10, (4, 5120)).astype(np.float32)
    samples_uv[1] = np.nan
    samples_uv[:, 1050:1062] = np.nan  # one packet, 4.1 s in
    samples_uv[0, 1560:1660] = np.nan  # 6.1 s in
    samples_uv[3, 2620:2660] += 300  # 10.2 s in
    recording = replace(planted(0, seconds=3), segments=(Segment(0.0, 256.0, samples_uv),))
    epochs = cut_epochs(recording, [Event(time_s) for time_s in (0.05, 2, 4, 6, 10, 14, 16, 19.5, 25)])
    assert epochs.usable.tolist() == [False, True, True, False, False, True, True, False, False]
    assert np.isfinite(epochs.samples_uv).all()


def test_markers_become_labels():
    markers = [
        Marker(time_s, label) for time_s, label in enumerate(["1", "2", "99", "Face", "/muse/elements/blink"])
    ]
    assert label_markers(markers) == [Event(0, False), Event(1, True)]
    assert [event.label for event in label_markers(markers, ["face"])] == [False, False, False, True]
    assert label_markers(markers, ["face"], ["99"]) == [Event(2, False), Event(3, True)]
    with pytest.raises(InputError, match="1 of 'Face'"):
        label_markers(markers[3:])


def test_the_stored_forest_and_network_answer_as_scikit_learn_does():
    train, test = Examples.of([epochs_of(planted(1))]), Examples.of([epochs_of(planted(2))]).epochs_uv
    forest = RandomForestClassifier(random_state=0).fit(published.statistics(train.epochs_uv), train.labels)
    ours = published.predict_forest(published.fit_forest(train.epochs_uv, train.labels), test)
    np.testing.assert_allclose(
        ours["statistics"], forest.predict_proba(published.statistics(test))[:, 1], atol=1e-6
    )

    network = MLPClassifier(256, max_iter=published.TRAINING_PASSES, random_state=0)
    network.fit(np.float32(published.coherences(train.epochs_uv)["alpha"]), train.labels)
    ours = published.predict_networks(published.fit_networks(train.epochs_uv, train.labels), test)
    expected = network.predict_proba(published.coherences(test)["alpha"])[:, 1]
    np.testing.assert_allclose(ours["coherence-alpha"], expected, atol=1e-5)


def test_coherence_is_full_between_copies_and_none_with_an_electrode_that_is_left_out():
    epochs_uv = Examples.of([epochs_of(planted(1, seconds=9))]).epochs_uv
    epochs_uv[:, 1], epochs_uv[:, 2] = -2 * epochs_uv[:, 0], 0
    with_first = published.coherences(epochs_uv)["alpha"][:, :3]
    np.testing.assert_allclose(with_first[:, :2], [[1, 0]] * len(epochs_uv))
    assert ((with_first[:, 2] > 0) & (with_first[:, 2] < 1)).all()


@pytest.mark.parametrize(
    ("classifier", "least"), [("default", 0.85), ("xdawn", 0.8), ("statistics", 0), ("coherence-max", 0)]
)
def test_a_saved_model_answers_the_same_on_a_new_recording(classifier, least, tmp_path):
    model, new = train_events([epochs_of(planted(1))], classifier), epochs_of(planted(2))
    save_event_model(model, tmp_path / "model")
    responses = apply_events(load_event_model(tmp_path / "model"), new)
    assert responses == apply_events(model, new)
    assert [one.probability is not None for one in responses] == new.usable.tolist()
    assert not least or auc_of(responses) > least


def test_a_model_with_a_part_missing_is_refused(tmp_path):
    model = train_events([epochs_of(planted(1))])
    del model.arrays["erp_weights"]
    save_event_model(model, tmp_path / "model")
    with pytest.raises(InputError, match="damaged"):
        load_event_model(tmp_path / "model")


def test_a_dead_electrode_does_not_stop_training():
    recording = planted(1)
    recording.segments[0].samples_uv[2] = 0
    assert evaluate_events([epochs_of(recording)], ["default"]).models["default"].auc > 0.8


def test_nothing_planted_is_not_called_better_than_chance():
    found = [evaluate_events([epochs_of(planted(seed, 0))], ["default"]) for seed in range(6)]
    assert all("not shown to be better" in one.verdict and "simulated" in one.verdict for one in found)
    assert np.mean([one.models["default"].auc for one in found]) == pytest.approx(0.5, abs=0.07)
    json.dumps(asdict(found[0]), allow_nan=False)


def test_the_widest_split_is_taken_and_each_viewer_trains_only_their_own():
    names = [
        ("ann", "1", 14),
        ("ann", "1", 14),
        ("ann", "2", 14),
        ("bo", "1", -14),
        ("bo", "2", -14),
        ("cy", "1", 14),
    ]
    recordings = [
        epochs_of(planted(seed, height_uv), viewer=viewer, session=session)
        for seed, (viewer, session, height_uv) in enumerate(names)
    ]
    found = evaluate_events(recordings, ["default"])
    assert (found.split, len(found.held_out), found.left_out) == ("session", 4, ("cy",))
    assert found.models["default"].by_viewer == pytest.approx({"ann": 0.92, "bo": 0.92}, abs=0.08)
    assert evaluate_events(recordings[:2], ["default"]).split == "recording"
    assert evaluate_events(recordings[:5], ["waveform"], by="viewer").models["waveform"].auc < 0.2


def test_too_few_events_and_repeats_are_refused():
    epochs = epochs_of(planted(1))
    with pytest.raises(InputError, match="same recording"):
        evaluate_events([epochs, epochs])
    with pytest.raises(InputError, match="at least 10 more positive and 9 more negative"):
        train_events([cut_epochs(planted(1), [Event(epochs.events[epochs.usable.argmax()].time_s, False)])])


def test_the_command_trains_on_markers_and_applies_to_a_list_of_video_times(tmp_path):
    new = planted(2)
    write_muselsl(planted(1), tmp_path / "old.csv")
    write_muselsl(replace(new, markers=()), tmp_path / "new.csv")
    rows = (f"{(marker.time_s - 0.5) * 2};{'Yes' if marker.label == '2' else 'no'}" for marker in new.markers)
    (tmp_path / "shots.csv").write_text("\n".join(["Video_s;Remembered", *rows]))
    mindframes_json("events", "train", tmp_path / "old.csv", "-o", tmp_path / "model")
    apply = ["events", "apply", tmp_path / "new.csv", "--model", tmp_path / "model"]
    found = mindframes_json(*apply, "--events", tmp_path / "shots.csv", "--offset", "0.5", "--speed", "2")
    known = np.array(
        [(one["label"], one["probability"]) for one in found["events"] if one["probability"]], float
    )
    assert found["simulated"]
    assert auc(*known.T) > 0.85
    assert "no markers" in refusal(*apply)


@needs_data
@pytest.mark.parametrize(
    ("folder", "split", "target"), [("p300", "session", 0.61), ("n170", "recording", 0.69)]
)
def test_real_responses_are_told_apart_on_unseen_data(folder, split, target):
    found = mindframes_json(
        "events", "evaluate", DATA / "eeg" / folder / "index.csv", "--classifier", "default"
    )
    assert found["split"] == split
    assert found["models"]["default"]["auc"] >= target
