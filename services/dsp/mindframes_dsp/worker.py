"""The DSP worker. It keeps no state: any replica takes any block, and many viewings share one array call."""

from collections.abc import Iterator, Sequence

import numpy as np

from mindframes_dsp.extract import extract_features
from mindframes_dsp.quality import contact
from mindframes_shared.bus.subscriptions import Context, Subscription, in_batches
from mindframes_shared.contracts.messages import Message, Notice
from mindframes_shared.contracts.recordings import LiveFeatures, LiveSamples, StoredFeatures, StoredSamples
from mindframes_shared.domain.eeg.features import BANDS_HZ, Features
from mindframes_shared.runtime.settings import Settings


def subscriptions(_settings: Settings) -> list[Subscription]:
    # Two queues, so that a long upload never delays the people who are watching.
    return [in_batches([LiveSamples], extract, size=500), in_batches([StoredSamples], extract, size=8)]


def extract(messages: Sequence[LiveSamples | StoredSamples], _context: Context) -> Iterator[Message | Notice]:
    features = extract_features(message.block for message in messages)
    ends = np.cumsum([len(message.block.starts_s) for message in messages])
    for message, rows in zip(messages, np.split(features, ends[:-1]), strict=True):
        if isinstance(message, StoredSamples):
            yield StoredFeatures(job_id=message.job_id, index=message.index, total=message.total, rows=rows)
        else:
            yield LiveFeatures(job_id=message.job_id, rows=rows)
            yield Notice(message.topic, "signal", _signal(rows))


def _signal(rows: Features) -> dict[str, object]:
    band_power_uv2 = dict(zip(BANDS_HZ, rows["band_power_uv2"][-1].T.tolist(), strict=True))
    return {"time_s": rows["start_s"][-1], "contact": contact(rows), "band_power_uv2": band_power_uv2}
