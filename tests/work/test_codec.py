import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from mindframes_shared.contracts import codec
from mindframes_shared.contracts.recordings import LiveSamples
from mindframes_shared.domain.eeg.recording import Block


def message(samples_uv):
    return LiveSamples(job_id="j", topic="t", block=Block(np.zeros(1), 256.0, samples_uv, np.zeros(1, "f4")))


@given(arrays("f4", array_shapes(min_dims=2, max_dims=2, min_side=0)))
def test_samples_come_back_bit_for_bit(samples_uv):
    back = codec.decode(codec.encode(message(samples_uv.T)), LiveSamples).block.samples_uv
    assert (back.shape, back.tobytes()) == (samples_uv.T.shape, samples_uv.T.tobytes())


def test_an_array_of_objects_is_refused():
    with pytest.raises(msgspec.DecodeError):
        codec.decode(codec.encode(("O", (1,), bytes(8))), np.ndarray)
