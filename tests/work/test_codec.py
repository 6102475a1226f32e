import struct

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from mindframes_shared.contracts import codec
from mindframes_shared.contracts.recordings import StoredSamples
from mindframes_shared.domain.eeg.features import FEATURES_DTYPE, Features
from mindframes_shared.domain.eeg.recording import Block


def message(samples_uv):
    return StoredSamples(
        job_id="j", index=0, total=1, block=Block(np.zeros(1), 256.0, samples_uv, np.zeros(1, "f4"))
    )


@given(arrays("f4", array_shapes(min_dims=2, max_dims=2, min_side=0)))
def test_samples_come_back_bit_for_bit(samples_uv):
    back = codec.decode(codec.encode(message(samples_uv.T)), StoredSamples).block.samples_uv
    assert (back.shape, back.tobytes()) == (samples_uv.T.shape, samples_uv.T.tobytes())


def test_an_array_of_objects_is_refused():
    with pytest.raises(msgspec.DecodeError):
        codec.decode(codec.encode(("O", (1,), bytes(8))), np.ndarray)


@pytest.fixture
def features():
    rows = np.zeros(3, FEATURES_DTYPE)
    for number, name in enumerate(FEATURES_DTYPE.names, 1):
        rows[name] = number
    return rows


def test_features_that_were_stored_without_their_fields_still_open():
    row = struct.pack("<d112fBf4B", 7.0, *range(112), 2, 30.0, 1, 0, 0, 8)
    (rows,) = codec.decode(codec.encode(("features", (1,), row)), Features)
    assert (rows["start_s"], rows["hum_uv"][3], rows["blinks"], rows["faults"][3]) == (7, 111, 2, 8)


def test_features_survive_a_field_more_and_a_field_less(features, monkeypatch):
    stored = codec.encode(features)
    assert codec.decode(stored, Features).tobytes() == features.tobytes()
    with monkeypatch.context() as later:
        first, *others = FEATURES_DTYPE.descr
        later.setattr(codec, "FEATURES_DTYPE", np.dtype([first, ("pulse", "f4"), *others, ("winks", "u1")]))
        wider = codec.decode(stored, Features)
    assert np.isnan(wider["pulse"]).all()
    assert not wider["winks"].any()
    assert codec.decode(codec.encode(wider), Features).tobytes() == features.tobytes()
